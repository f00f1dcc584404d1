// Copies the chats out of a ZIP into a small one, still packed, so that its media need not be sent.
// agents/transfer/unpacking.py picks from a ZIP by the same rules, and judges whatever is sent.
import { BlobReader, BlobWriter, Reader, ZipReader, ZipWriter, configure } from "../../vendor/zip.js/zip-core-external.min.js";

configure({ useWebWorkers: false });

const MAX_DEPTH = 3;
// This much of an inner ZIP is remembered. Its list of files then fits, and is not unpacked twice.
const WINDOW_BYTES = 32 * 2 ** 20;

// Reads a ZIP inside a ZIP without holding it. To go back past the window, it unpacks afresh.
class InnerReader extends Reader {
  constructor(entry, signal, onProgress) {
    super();
    Object.assign(this, { entry, signal, onProgress, size: entry.uncompressedSize, start: Infinity });
  }

  restart() {
    this.close();
    const { readable, writable } = new TransformStream();
    Object.assign(this, { stream: readable.getReader(), chunks: [], start: 0, end: 0 });
    const unpacking = this.entry.getData(writable, { signal: this.signal });
    unpacking.catch((error) => writable.abort(error).catch(() => {}));
  }

  close() {
    this.stream?.cancel().catch(() => {});
  }

  async readUint8Array(index, length) {
    if (index < this.start) this.restart();
    const until = Math.min(index + length, this.size);
    while (this.end < until) {
      const { value } = await this.stream.read();
      this.chunks.push(value);
      this.end += value.length;
      while (this.start + this.chunks[0].length < Math.min(index, this.end - WINDOW_BYTES)) {
        this.start += this.chunks.shift().length;
      }
      this.onProgress(this.end / this.size);
    }
    const bytes = new Uint8Array(Math.max(until - index, 0));
    let at = this.start;
    for (const chunk of this.chunks) {
      if (at < until && at + chunk.length > index) {
        bytes.set(chunk.subarray(Math.max(index - at, 0), until - at), Math.max(at - index, 0));
      }
      at += chunk.length;
    }
    return bytes;
  }
}

const nameOf = (entry) => entry.filename.split(/[/\\]/).at(-1).toLowerCase();

async function* chatsIn(reader, depth, signal, onProgress) {
  const entries = await new ZipReader(reader).getEntries();
  const named = (pattern) => entries.filter((entry) => pattern.test(nameOf(entry)));
  const parts = named(/^conversations(-\d+)?\.json$/);
  if (parts.length) return yield* parts.map((entry) => [entry.filename, entry]);
  const portal = named(/^conversations.*\.zip$/);
  const zips = portal.length ? portal : depth === 1 || entries.length === 1 ? named(/^[^.].*\.zip$/) : [];
  for (const zip of zips) {
    if (depth === MAX_DEPTH) throw new Error("Too many ZIPs inside one another.");
    const inner = new InnerReader(zip, signal, onProgress);
    try {
      for await (const [name, entry] of chatsIn(inner, depth + 1, signal, onProgress)) {
        yield [`${zip.filename}/${name}`, entry];
      }
    } finally {
      inner.close();
    }
  }
}

// Resolves to null if the ZIP has no chats of ChatGPT's. The same ZIP always gives the same bytes.
export async function slimZip(file, signal, onProgress) {
  const slim = new ZipWriter(new BlobWriter(), { passThrough: true, lastModDate: new Date(2000, 0), extendedTimestamp: false });
  let count = 0;
  for await (const [name, entry] of chatsIn(new BlobReader(file), 1, signal, onProgress)) {
    if (entry.encrypted) return null;
    const packed = await entry.getData(new BlobWriter(), { passThrough: true, signal });
    const { uncompressedSize, crc32, compressionMethod } = entry;
    await slim.add(name, new BlobReader(packed), { uncompressedSize, crc32, compressionMethod, signal });
    count += 1;
  }
  return count ? slim.close() : null;
}
