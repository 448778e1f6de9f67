/** The proxy responded with `status` instead of forwarding the request. */
export class ProxyRejectionError extends Error {
  readonly status: number;
  readonly help: string;

  constructor(status: number) {
    super(`the proxy rejected the request with status ${status}`);
    this.status = status;
    this.help =
      status === 407
        ? "check the user name and password in HTTPS_PROXY or HTTP_PROXY"
        : "allow this host on the proxy, or add it to NO_PROXY";
  }
}
