import { Hono } from "hono";
import { toApiError } from "../api-error.js";
import {
  createBlockEvents,
  createEndEvents,
  createStartEvent,
  formatServerSentEvent,
  type StreamEvent,
} from "../host/events.js";
import type { MessagesHost } from "../host/host.js";
import type { HostedMessage } from "../host/message.js";
import { type MessagesRequest, parseMessagesRequest } from "../host/request.js";

/** The interval between `ping` events. It is well below the SDK's timeout for an idle stream. */
const PING_INTERVAL_MS = 15_000;

export function createMessageRoutes(host: MessagesHost): Hono {
  return new Hono().post("/", async (c) => {
    const request = parseMessagesRequest(await c.req.json().catch(() => undefined));
    if (request.stream) return streamResponse(host, request, c.req.raw);
    return c.json(await host.respond(request, { signal: c.req.raw.signal }));
  });
}

/** Delays the response headers until the first block, so that an earlier error is returned with its own HTTP status. */
function streamResponse(host: MessagesHost, request: MessagesRequest, httpRequest: Request): Promise<Response> {
  return new Promise((resolve, reject) => {
    const disconnectController = new AbortController();
    let pingTimer: NodeJS.Timeout | undefined;
    let streamController: ReadableStreamDefaultController<Uint8Array>;
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        streamController = controller;
      },
      cancel: () => disconnectController.abort(),
    });
    const sendEvents = (events: StreamEvent[]) => {
      if (!disconnectController.signal.aborted)
        streamController.enqueue(Buffer.from(events.map(formatServerSentEvent).join("")));
    };
    const startStream = (message: HostedMessage) => {
      if (pingTimer) return;
      pingTimer = setInterval(() => sendEvents([{ type: "ping" }]), PING_INTERVAL_MS);
      sendEvents([createStartEvent(message)]);
      resolve(new Response(body, { headers: { "content-type": "text/event-stream; charset=utf-8" } }));
    };
    const onBlock = (message: HostedMessage) => {
      startStream(message);
      sendEvents(message.content.slice(-1).flatMap((block) => createBlockEvents(block, message.content.length - 1)));
    };

    const writeResponse = async () => {
      try {
        const message = await host.respond(request, {
          signal: AbortSignal.any([httpRequest.signal, disconnectController.signal]),
          onBlock,
        });
        startStream(message);
        sendEvents(createEndEvents(message));
      } catch (error) {
        if (!pingTimer) throw error;
        sendEvents([toApiError(error).toResponseBody()]);
      } finally {
        clearInterval(pingTimer);
        // Using `httpRequest` here also stops it from being garbage-collected, after which its signal would no longer report an abort.
        if (!disconnectController.signal.aborted && httpRequest.signal.aborted)
          streamController.error(httpRequest.signal.reason);
        else if (!disconnectController.signal.aborted) streamController.close();
      }
    };
    writeResponse().catch((error) => reject(toApiError(error)));
  });
}
