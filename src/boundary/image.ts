/** An image for a model. `data` is in base64. */
export interface Image {
  mediaType: string;
  data: string;
}

/** In base64 this is 5 MB, which is the most that Anthropic takes. */
const MAX_IMAGE_BYTES = 3_750_000;

/** The formats that every provider takes, each with the start of its files. */
const SIGNATURES = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

export function findImageType(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

/** Converts a file to an image, or says why no model can be shown it. */
export function toImage(bytes: Uint8Array): Image | { fault: string } {
  const mediaType = findImageType(bytes);
  if (!mediaType) return { fault: 'is not a PNG, JPEG, GIF or WebP image' };
  if (bytes.length > MAX_IMAGE_BYTES) return { fault: `is over the limit of ${MAX_IMAGE_BYTES} bytes for an image` };
  return { mediaType, data: Buffer.from(bytes).toString('base64') };
}
