export const hasSignature = (head: Uint8Array): boolean =>
  /^P[1-7][\s#]/.test(String.fromCharCode(...head.subarray(0, 3)));
