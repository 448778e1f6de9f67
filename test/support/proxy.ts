import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { onTestFinished } from "vitest";

/** Starts a loopback forward proxy that connects only to 127.0.0.1. With `userInfo`, it requires Basic authentication. */
export async function startProxy(userInfo?: string) {
  const requests: string[] = [];
  const expectedAuthorization = userInfo && `Basic ${Buffer.from(userInfo).toString("base64")}`;
  const isAuthorized = ({ headers }) => headers["proxy-authorization"] === expectedAuthorization;

  const server = createServer((request, response) => {
    const { port, pathname, search } = new URL(request.url);
    requests.push(`${request.method} ${pathname}`);
    if (!isAuthorized(request)) return response.writeHead(407).end();
    const { "proxy-authorization": _, ...headers } = request.headers;
    const options = { host: "127.0.0.1", port, path: pathname + search, method: request.method, headers };
    const upstream = httpRequest(options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(upstream).on("error", () => response.destroy());
  });
  server.on("connect", (request, socket) => {
    requests.push(`CONNECT ${request.url}`);
    socket.on("error", () => socket.destroy());
    if (!isAuthorized(request)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const upstream = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(upstream).pipe(socket);
    }).on("error", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, host, url: `http://${host}` };
}
