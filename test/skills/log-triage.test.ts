import { test } from "vitest";
import { describeEachSandbox } from "../sandbox/support.js";
import { expectOutputs } from "./support.js";

describeEachSandbox(() => {
  test("triage.py extracts levels, timestamps and stack traces from common log formats", () =>
    expectOutputs("log-triage", "scripts/triage.py", {
      "nginx, with CRLF and a byte-order mark": [
        ["\ufeff2026/05/11 09:00:00 [error] 7#7: *12 timed out\r\n2026/05/11 09:00:09 [error] 7#7: *95 timed out\r\n"],
        "2 x [error]",
        ":2 2026/05/11 09:00:09",
      ],
      "logfmt, in colour": [
        ["\x1b[33mlevel=warn\x1b[0m msg=slow took=12ms\n"],
        "1 x [warning] level=warn msg=slow took=#ms",
      ],
      "Java, with a cause": [
        [
          "09:00:00.120 ERROR failed\njava.lang.RuntimeException: a\n\tat A.b(A.java:1)\nCaused by: java.io.IOException: b\n",
        ],
        "entries: 1 ",
        "ERROR failed | Caused by: java.io.IOException: b",
      ],
      "a crash after an ordinary line": [
        ['2026-05-11 09:00:00 INFO up\nTraceback (most recent call last):\n  File "a.py"\nKeyError: 1\n'],
        "(1 error, 1 info)",
        "KeyError: #",
      ],
      "the word 'error' in a message": [["May 11 09:00:00 host app: no error found\n"], "(1 unknown)", "and above: 0"],
      "an access log": [
        [
          'a [11/May/2026:09:00:00 +0000] "GET /1 HTTP/1.1" 503 9\na [11/May/2026:09:00:01 +0000] "GET /2 HTTP/1.1" 200 9\n',
          "--level",
          "all",
          "--top",
          "1",
        ],
        'HTTP/1.1" 503 #',
        "not shown: 1 more",
      ],
      "UTF-16": [[Buffer.from("ERROR a\n", "utf16le")], "is not UTF-8 text"],
      "a progress bar before an error": [["10%\r20%\rERROR a\n"], "1 x [error] ERROR a", ".txt:1"],
      "an empty log": [[""], "the log is empty"],
    }));
});
