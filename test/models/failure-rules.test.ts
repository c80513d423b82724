import { describe, expect, it } from 'vitest';
import { diagnose } from '../../src/models/errors/failure.ts';
import { chat } from './streams.ts';
import { ask, COMPATIBLE, events, open, request, serve, whole } from './wire.ts';

const error = (message, more) => ({ error: { message, ...more } });
const answerTo = async (reply) => (await ask(COMPATIBLE, reply)).answer;
const aws = (type) => ({ 'x-amzn-errortype': `${type}:namespace` });

describe.each([
  [
    'overflow',
    [
      [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens."],
      [400, 'The number of tokens to keep from the initial prompt is greater than the context length'],
      [400, 'prompt token count of 140000 exceeds the limit of 128000'],
      [400, 'Your request exceeded model token limit: 262144'],
      [400, 'invalid params, context window exceeds limit'],
      [400, 'Prompt contains 40000 tokens, too large for model with 32768 maximum context length'],
      [400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."],
      [400, 'Range of input length should be [1, 30720]'],
      [422, '`inputs` must have less than 4096 tokens. Given: 5000'],
      [500, 'too many tokens: size limit exceeded by 11326 tokens'],
      [400, 'Input is too long for requested model.', {}, aws('ValidationException')],
    ],
  ],
  [
    'busy',
    [
      [
        402,
        'Too much in flight',
        { metadata: { limit_source: 'openrouter_in_flight_budget' } },
        { 'retry-after': '2' },
      ],
      [503, 'This model is currently experiencing high demand.'],
      [503, 'Try later', { status: 'UNAVAILABLE' }],
      [498, 'Flex tier capacity exceeded'],
      [429, 'You exceeded your current quota, please check your plan and billing details.'],
      [429, 'Rate limit reached on tokens per day', {}, { 'retry-after': '20' }],
      [400, 'Too many tokens, please wait before trying again.', {}, aws('ThrottlingException')],
      [503, 'Bedrock is unable to process your request.', {}, aws('ServiceUnavailableException')],
    ],
  ],
  [
    'fatal',
    [
      [402, 'Too much in flight', { metadata: { limit_source: 'openrouter_in_flight_budget' } }],
      [400, 'You have reached your specified API usage limits. You will regain access on 2027-01-01.'],
      [429, 'Your project has exceeded its monthly spending cap.'],
      [429, 'Insufficient balance or no resource package.'],
      [429, 'Rate limit exceeded: free-models-per-day'],
      [400, 'User location is not supported for the API use.', { status: 'FAILED_PRECONDITION' }],
      [400, 'This model is not available in your region.'],
      [400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'],
      [500, 'tools param requires --jinja flag'],
      [400, 'Function calling is not enabled for this model'],
      [400, 'This organization has been disabled.'],
      [403, 'Your account has been flagged for abuse.'],
      [400, 'The model `old` has been decommissioned and is no longer supported.'],
      [400, 'The provided model identifier is invalid.', {}, aws('ValidationException')],
      [400, "Invocation of model ID m with on-demand throughput isn't supported.", {}, aws('ValidationException')],
      [403, "You don't have access to the model.", {}, aws('AccessDeniedException')],
      [400, 'The security token included in the request is expired', {}, aws('ExpiredTokenException')],
      [404, 'The API deployment for this resource does not exist.', { code: 'DeploymentNotFound' }],
    ],
  ],
  [
    'rejected',
    [
      [403, 'Refused', { metadata: { reasons: ['violence'], flagged_input: 'insufficient_quota' } }],
      [403, 'Your input was flagged by moderation.'],
      [403, 'Content violates usage guidelines.'],
      [400, 'The response was filtered.', { code: 'content_filter', param: 'prompt' }],
      [400, 'Invalid tool name: string too long. Expected a string with maximum length 64.'],
      [400, 'messages: roles must alternate'],
    ],
  ],
  [
    'transient',
    [
      [400, 'Adjust your prompt.', { type: 'invalid_request_error', code: 'tool_use_failed' }],
      [400, 'Bad output', { type: 'invalid_request_error', failed_generation: 'invalid_api_key' }],
      [400, 'Generated JSON does not match the schema.', { code: 'json_validate_failed' }],
      [424, 'Model produced invalid sequence as part of ToolUse.', {}, aws('ModelErrorException')],
    ],
  ],
])('a failure is %s', (kind, cases) => {
  it.each(cases)('for %i "%s"', async (status, message, more = {}, headers = {}) => {
    const answer = await answerTo(whole(error(message, more), status, headers));
    expect(answer).toMatchObject({ kind, maybeBilled: false, message: expect.stringContaining(message) });
  });

  it.each(cases.filter(([, , , headers]) => !headers))('inside a 200 for %i "%s"', async (code, message, more = {}) => {
    const body = error(message, { code, ...more });
    expect([(await answerTo(events([body]))).kind, (await answerTo(whole(body))).kind]).toEqual([kind, kind]);
  });
});

it.each([
  new Error('Could not load the default credentials. Browse to the documentation.'),
  Object.assign(new Error('invalid_grant: Invalid JWT Signature.'), { code: 400 }),
  new Error('AWS credential provider failed: the profile was not found'),
])('credentials that fail before any request stop the run: %s', (thrown) => {
  const { failure } = diagnose(thrown, (text) => text);
  expect(failure).toMatchObject({ kind: 'fatal', maybeBilled: false, message: expect.stringContaining('renew') });
});

describe('a nested reason', () => {
  const reason = 'prompt is too long: 9 tokens > 8 maximum';
  const inner = JSON.stringify(error(reason));

  it.each([
    whole(error('Provider returned error', { metadata: { raw: inner } }), 400),
    whole(error('Provider returned error', { metadata: { raw: reason } }), 502),
    whole(error('Failed', { metadata: { raw: JSON.stringify([error(inner)]) } }), 400),
    whole(error(`BadRequestError: UpstreamException - ${inner} Received Model Group=served`), 400),
    whole({ errors: [{ code: 5021, detail: reason }] }, 400),
    whole(error('Failed', { upstream: { attempts: [{ body: inner }] } }), 500),
    events([chat()[0], error('Provider returned error', { metadata: { raw: inner } })]),
    events([{ choices: [{ delta: {}, finish_reason: 'error', ...error(reason) }] }]),
    whole({ choices: [{ message: { content: '' }, finish_reason: 'error', ...error(reason) }] }),
  ])('is shown and acted on (%#)', async (reply) => {
    expect(await answerTo(reply)).toMatchObject({ kind: 'overflow', message: expect.stringContaining(reason) });
  });

  const echo = 'A source says invalid_api_key';
  it.each([
    error('Bad', { metadata: { raw: JSON.stringify({ detail: [{ msg: 'Bad field', input: { message: echo } }] }) } }),
    error('Bad', { sent: { model: 'served', messages: [{ role: 'user', content: echo }], description: echo } }),
    error(`[{'type': 'extra_forbidden', 'msg': 'Bad field', 'input': '${echo}'}]`),
  ])('is never taken from echoed input (%#)', async (body) => {
    const answer = await answerTo(whole(body, 400));
    expect(answer).toMatchObject({ kind: 'rejected', message: expect.not.stringContaining('A source') });
  });
});

describe('a refusal in unknown words', () => {
  async function callTwelveTimes(...replies) {
    const model = await open(COMPATIBLE, (await serve(...replies)).url);
    const kinds = [];
    for (let count = 0; count < 12; count++) kinds.push((await model.call(request())).kind);
    return kinds;
  }
  const refusal = whole(error('This tenant is parked.'), 400);

  it('stops the run when the first ten calls all meet it', async () => {
    expect((await callTwelveTimes(refusal)).indexOf('fatal')).toBe(9);
  });

  it('does not stop it once the model has answered, or if a content filter refused', async () => {
    expect(await callTwelveTimes(events(chat()), refusal)).not.toContain('fatal');
    expect(await callTwelveTimes(whole(error('Input was flagged'), 403))).not.toContain('fatal');
  });
});
