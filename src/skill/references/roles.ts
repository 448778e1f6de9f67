// Identifies, by name, the bundled files that are not intended for the model.

export function isLicenseFile(path: string): boolean {
  return /(?:^|[/_.-])(?:(?:un)?licen[cs]es?|copying|copyright|notices?|ofl)(?:$|[/_.-])/i.test(path);
}

/** Whether `path` is documentation for those who install or maintain the skill, such as a README. */
export function isMaintainerDocument(path: string): boolean {
  return /(?:^|\/)(?:readme|changelog|contributing|authors|credits|code_of_conduct)(?:[._-][a-z_-]{2,7})?(?:\.(?:md|txt|rst))?$/i.test(
    path,
  );
}

/** Whether `path` is a test of the skill's scripts, or test data. */
export function isTestFile(path: string): boolean {
  return /(?:^|\/)(?:(?:tests?|__tests__|fixtures|testdata|evaluations?)\/|(?:test[_-][^/]+\.(?:py|sh|[cm]?js)|conftest\.py|(?:fixtures|evals)\.\w+)$)|[._](?:test|spec)\.(?:py|sh|go|[cm]?[jt]sx?)$/.test(
    path,
  );
}
