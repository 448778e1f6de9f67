import { formatCount } from "../../../base/format.js";
import type { UnusedFiles } from "../../results/unused-files.js";
import { type Fragment, markup } from "./markup.js";

const MAX_LISTED_FILES = 60;
const MAX_OPEN_SKILLS = 3;

export function renderUnusedFilesSection(skills: readonly UnusedFiles[], isOpen: boolean): Fragment {
  const entries = skills.map(({ skill, unused, uncertain, partial }) => {
    const counts = [
      unused.length > 0 && `${formatCount(unused.length, "file")} not used`,
      uncertain.length > 0 && `${formatCount(uncertain.length, "file")} uncertain`,
    ].filter(Boolean);
    const heading = markup`<b>${skill}</b> <span class="muted">${counts.join(" · ") || "every file was used"}</span>`;
    if (counts.length === 0) return markup`<div class="run"><p class="line">${heading}</p></div>`;
    return markup`<details class="run"${isOpen && skills.length <= MAX_OPEN_SKILLS && markup` open`}><summary>${heading}</summary><div class="body">
${partial && markup`<p class="notice">Not all of its cases ran to completion. The remaining cases may use some of these files.</p>`}
${renderFileList("No case read or ran these", unused)}
${renderFileList("A script or a command may have opened these, which a transcript does not show", uncertain)}
</div></details>`;
  });
  return entries.length > 0 && markup`<h2>Unused files</h2><div class="card unused">${entries}</div>`;
}

function renderFileList(title: string, paths: string[]): Fragment {
  const chips = paths.slice(0, MAX_LISTED_FILES).map((path) => markup`<li><code>${path}</code></li>`);
  const omittedCount = paths.length - chips.length;
  return (
    chips.length > 0 &&
    markup`<h4>${title}</h4><ul class="chips">${chips}</ul>${omittedCount > 0 && markup`<p class="note">${formatCount(omittedCount, "more file")}; --json lists all</p>`}`
  );
}
