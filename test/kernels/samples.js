export const sampleType = (depth) => (depth > 8 ? Uint16Array : Uint8Array);
