import { createInterruptedError } from "../../base/error.js";
import type { CallerContext, Notice } from "../../operations/context.js";
import { type WatchObserver, type WatchOptions, watchSkills } from "../../operations/watch.js";
import { openInBrowser } from "../open-browser.js";
import { Screen } from "../screen.js";
import type { Terminal } from "../terminal.js";
import { applyStyle } from "../text.js";
import { formatWatchPage } from "./watch-page.js";
import { WatchViewState } from "./watch-state.js";

const FOCUS_OFFSET_BY_KEY: Record<string, 1 | -1> = { "\x1b[A": -1, k: -1, "\x1b[B": 1, j: 1 };

/** Runs `watch` in a full-screen view, and handles key presses. */
export async function watchLive(terminal: Terminal, context: CallerContext, options: Omit<WatchOptions, "onEvent">) {
  const { upload = true } = options;
  const quitController = new AbortController();
  const signal = AbortSignal.any([quitController.signal, ...(context.signal ? [context.signal] : [])]);
  const viewState = new WatchViewState();
  let screen: Screen | undefined;
  const withRedraw =
    <Args extends unknown[]>(update: (...args: Args) => void) =>
    (...args: Args) => {
      update(...args);
      screen?.redraw();
    };

  const observer: WatchObserver = {
    onActivity: withRedraw((activity) => viewState.recordActivity(activity)),
    onResults: withRedraw((location, results) => viewState.recordResults(location, results)),
    onStart({ testAll, writeReport }) {
      const targetLabel = upload ? `on ${terminal.target?.name}` : "with no uploads";
      const footer = applyStyle(
        "dim",
        `${upload ? "t: run all its cases, prompts too   " : ""}${upload || options.test ? "o: open its report   " : ""}↑↓: choose a skill   q: quit`,
      );
      const openReport = async (path: string) => {
        const file = await writeReport(path);
        if (file) await openInBrowser(file, (message) => onNotice({ level: "warning", message }));
      };
      const onKey = (key: string) => {
        if (key === "q") quitController.abort(createInterruptedError());
        if (key === "t" && upload && viewState.focus) testAll(viewState.focus.path);
        if (key === "o" && viewState.focus) void openReport(viewState.focus.path);
        if (FOCUS_OFFSET_BY_KEY[key]) viewState.moveFocus(FOCUS_OFFSET_BY_KEY[key]);
      };
      screen = new Screen(
        (rows) => ({ body: formatWatchPage(viewState.getSnapshot(), targetLabel, rows), footer }),
        withRedraw(onKey),
      );
      // Cleanup can be slow, so the terminal is restored first.
      signal.addEventListener("abort", () => screen?.close());
    },
  };
  const onNotice = withRedraw((notice: Notice) =>
    screen ? viewState.setWaitMessage(notice.message) : context.onNotice?.(notice),
  );
  try {
    return await watchSkills(
      { ...context, signal, onNotice },
      { ...options, onEvent: withRedraw((event) => viewState.recordEvent(event)) },
      observer,
    );
  } finally {
    screen?.close();
  }
}
