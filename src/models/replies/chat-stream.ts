import { StringDecoder } from 'node:string_decoder';
import type { LanguageModelV3StreamPart, SharedV3Warning } from '@ai-sdk/provider';
import { createParser } from 'eventsource-parser';
import type { HttpResponse } from '../providers/connection.ts';
import { ChatChunkReader } from './chat-chunks.ts';

const MAX_EVENT_CHARACTERS = 64 * 2 ** 20;

/** Reads the server-sent events of a chat-completions reply as the parts of an AI SDK stream. */
export function openChatStream(
  response: HttpResponse,
  warnings: SharedV3Warning[],
): ReadableStream<LanguageModelV3StreamPart> {
  let isOpen = true;
  const stop = (): void => {
    isOpen = false;
    response.cancel();
  };
  return new ReadableStream({
    start(controller) {
      const reader = new ChatChunkReader(controller);
      const decoder = new StringDecoder();
      const parser = createParser({
        maxBufferSize: MAX_EVENT_CHARACTERS,
        onEvent: ({ data }) => data !== '[DONE]' && reader.read(data),
      });
      // An error goes as a part, since failing the stream itself would drop the parts that are not read yet.
      const fail = (error: unknown): void => {
        if (!isOpen) return;
        stop();
        controller.enqueue({ type: 'error', error });
        controller.close();
      };
      const attempt = (work: () => void): void => {
        try {
          if (isOpen) work();
        } catch (error) {
          fail(error);
        }
      };
      controller.enqueue({ type: 'stream-start', warnings });
      response.read({
        enqueue: (bytes) => attempt(() => parser.feed(decoder.write(bytes))),
        close: () =>
          attempt(() => {
            reader.finish();
            isOpen = false;
            controller.close();
          }),
        error: fail,
      });
    },
    cancel: stop,
  });
}
