/**
 * Recognisable credential formats: the vendor's documented prefix, then the random part as a capture group.
 * Lengths are lower bounds, because vendors lengthen their keys and a truncated key is still a leak.
 */
export const KEY_FORMATS: [kind: string, pattern: RegExp][] = [
  ["an Anthropic API key", /sk-ant-([\w-]{20,})/],
  ["an OpenAI API key", /sk-((?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z\d]{32,})/],
  ["a GitHub token", /gh[pousr]_([A-Za-z\d]{30,})/],
  ["a GitHub token", /github_pat_(\w{40,})/],
  ["a GitLab token", /glpat-([\w-]{20,})/],
  ["a Slack token", /xox[abeprs]-(\d[A-Za-z\d-]{20,})/],
  ["a Slack webhook", /hooks\.slack\.com\/services\/(T[\w/]{36,})/],
  ["a Google API key", /AIza([\w-]{35})/],
  ["a Google client secret", /GOCSPX-([\w-]{24,})/],
  ["an AWS access key", /(?:AKIA|ASIA)([A-Z\d]{16})\b/],
  ["a Stripe key", /(?:sk|rk)_live_([A-Za-z\d]{20,})/],
  ["a SendGrid key", /SG\.([\w-]{22}\.[\w-]{43})/],
  ["an npm token", /npm_([A-Za-z\d]{36})\b/],
  ["a PyPI token", /pypi-AgE([\w-]{50,})/],
  ["a Hugging Face token", /hf_([A-Za-z\d]{34,})/],
];
