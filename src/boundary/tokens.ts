/**
 * Estimates a text's tokens when no provider has counted them: four ASCII characters make a token, and any other
 * character makes one.
 */
export function estimateTokens(text: string): number {
  const other = text.length - text.replace(/[\u0080-\uffff]+/g, '').length;
  return Math.ceil((text.length - other) / 4) + other;
}
