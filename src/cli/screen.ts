import { emitKeypressEvents, type Key } from "node:readline";
import getDisplayWidth from "fast-string-width";
import { supportsColour } from "./terminal.js";
import { renderText, type Text } from "./text.js";

const ENTER_ALTERNATE_SCREEN = "\x1b[?1049h\x1b[?25l";
const LEAVE_ALTERNATE_SCREEN = "\x1b[?25h\x1b[?1049l";
const CLEAR_SCREEN = "\x1b[H\x1b[J";
const CTRL_C = "\x03";

export interface Frame {
  /** Lines that do not fit in the terminal are omitted. */
  body: Text[];
  footer: Text;
}

/** A full-screen view on the alternate screen buffer. `close` restores the terminal. */
export class Screen {
  private readonly buildFrame: (rows: number) => Frame;
  private timer: NodeJS.Timeout | undefined;
  private isOpen = true;

  static isAvailable(): boolean {
    return process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== "dumb";
  }

  constructor(buildFrame: (rows: number) => Frame, onKey: (key: string) => void) {
    this.buildFrame = buildFrame;
    process.stdout.write(ENTER_ALTERNATE_SCREEN);
    process.stdout.on("resize", () => this.redraw());
    process.stdin.setRawMode(true).setEncoding("utf8");
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", (_, { sequence = "" }: Key) => {
      // In raw mode, Ctrl-C arrives as a keypress and raises no signal.
      if (sequence === CTRL_C) process.emit("SIGINT", "SIGINT");
      else onKey(sequence);
    });
    process.once("exit", () => this.close());
    this.redraw();
  }

  /** Calls within 10 ms are coalesced into one draw. */
  redraw(): void {
    this.timer ??= setTimeout(() => this.draw(), 10);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    process.stdin.setRawMode(false).pause();
    process.stdout.write(LEAVE_ALTERNATE_SCREEN);
  }

  private draw(): void {
    this.timer = undefined;
    if (!this.isOpen) return;
    const [rows, columns] = [process.stdout.rows || 24, process.stdout.columns || 80];
    const measureHeight = (text: Text) =>
      renderText(text, false)
        .split("\n")
        .reduce((sum, line) => sum + Math.max(1, Math.ceil(getDisplayWidth(line) / columns)), 0);
    const { body, footer } = this.buildFrame(rows);
    let remainingRows = rows - measureHeight(footer) - 1;
    const visibleLines = body.filter((line) => {
      remainingRows -= measureHeight(line);
      return remainingRows >= 0;
    });
    const lines = [...visibleLines, visibleLines.length < body.length ? "…" : "", footer];
    process.stdout.write(
      CLEAR_SCREEN + lines.map((line) => renderText(line, supportsColour(process.stdout))).join("\n"),
    );
  }
}
