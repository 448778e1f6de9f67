import { getErrnoCode } from "../base/system-error.js";
import { ProxyRejectionError } from "./proxy-error.js";

const CONNECT_ERROR_CODE =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|UND_ERR_CONNECT_TIMEOUT|UND_ERR_PRX_CONN|UND_ERR_PRX_TLS)$|CERT/;

/** Whether a request failed before a connection was established, so that no server can have processed it. */
export function wasNeverSent(error: unknown): boolean {
  if (error instanceof ProxyRejectionError) return true;
  return error instanceof Error && (CONNECT_ERROR_CODE.test(getErrnoCode(error) ?? "") || wasNeverSent(error.cause));
}
