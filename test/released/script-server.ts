import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * Serves a script as chat completions for the length of `work`, and gives the requests by boundary and turn. The turn
 * is counted from the request's own transcript, so it is right in a resumed run too. A call for which the script
 * gives nothing is left open.
 */
export async function withScript(script, work) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { messages, tools, response_format: format } = await json(request);
    const call = readCall(messages);
    const name = `${call.brief.boundaryId} ${call.turn}`;
    const sent = JSON.stringify({ messages, tools, format }).replaceAll(call.brief.runId, 'RUN');
    requests.push({ name, sent: JSON.parse(sent) });
    try {
      const reply = script(call);
      if (reply === undefined) return;
      const chunk = JSON.stringify(writeChunk(reply, call.turn));
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: `The script failed at ${name}: ${error}` } }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const outcome = await work({ LLM_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` });
    return { ...outcome, requests: requests.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  } finally {
    server.close().closeAllConnections();
  }
}

function readCall(sent) {
  const messages = sent.map(({ role, content }) => ({
    role,
    text: Array.isArray(content) ? content.map(({ text }) => text).join('\n') : (content ?? ''),
  }));
  const [, brief] = /^<brief>(.*)<\/brief>/m.exec(messages.find(({ role }) => role === 'user').text);
  return { brief: JSON.parse(brief), messages, turn: messages.filter(({ role }) => role === 'assistant').length + 1 };
}

function writeChunk(reply, turn) {
  const content = typeof reply === 'string' ? reply : JSON.stringify(reply.returns);
  const calls = reply.calls?.map(({ tool, input }, index) => ({
    index,
    id: `call-${turn}-${index}`,
    type: 'function',
    function: { name: tool, arguments: JSON.stringify(input) },
  }));
  return {
    choices: [{ index: 0, delta: { content, tool_calls: calls }, finish_reason: calls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: 1000, completion_tokens: 100 },
  };
}
