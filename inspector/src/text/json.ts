/** Bytes are named, since spelling them out could fill the page. */
export function jsonOf(value: unknown, indent = 2): string {
  const named = (_: string, item: unknown): unknown =>
    item instanceof ArrayBuffer || ArrayBuffer.isView(item) ? `[${item.byteLength} bytes]` : item;
  return JSON.stringify(value, named, indent) ?? '';
}
