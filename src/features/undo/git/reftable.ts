// A reftable keeps all refs in a few files, so the paths that a run wrote do not tell which refs it moved. But each
// transaction has a number, which is in the name of the table that it wrote and stays with its records when tables are
// merged. No command of git shows those numbers, so the tables are read here, as git's "reftable" document describes them.
import { inflateSync } from "node:zlib";
import { decodeName } from "../../../core/base/names.js";

/** A stack of tables, merged. */
export interface Reftable {
  /** A value is an object's id or `ref: NAME`. Undefined marks a deletion that no merge has dropped yet. */
  refs: Map<string, { value: string | undefined; transaction: number }>;
  /** The entries of all reflogs, oldest first. */
  logs: LogRecord[];
  lastTransaction: number;
}

export interface LogRecord {
  name: string;
  transaction: number;
  id: string;
  message: string;
}

interface Table {
  bytes: Buffer;
  headerSize: number;
  idLength: number;
  /** Where the footer begins. */
  end: number;
}

const BLOCK_HEADER = 4;
const [REF_BLOCK, LOG_BLOCK] = Buffer.from("rg");
const LARGEST_BLOCK = 1 << 24;
/** Keys share their beginnings and logs are compressed, so a small file could otherwise fill the memory. */
const MOST_UNPACKED = 256 << 20;

/** `tables` are oldest first. Undefined if one is damaged. */
export function readReftable(tables: Buffer[]): Reftable | undefined {
  const reader = new StackReader();
  try {
    for (const table of tables) reader.add(table);
  } catch {
    return undefined;
  }
  const logs = [...reader.logs.values()].sort((one, other) => one.transaction - other.transaction);
  return { refs: reader.refs, logs, lastTransaction: reader.lastTransaction };
}

class StackReader {
  readonly refs: Reftable["refs"] = new Map();
  readonly logs = new Map<string, LogRecord>();
  lastTransaction = 0;
  #unpacked = 0;

  add(bytes: Buffer): void {
    const version = bytes.readUInt8(4);
    const headerSize = version === 1 ? 24 : 28;
    const end = bytes.length - headerSize - 44;
    const isFramed = end >= headerSize && bytes.subarray(0, headerSize).equals(bytes.subarray(end, end + headerSize));
    if (bytes.toString("latin1", 0, 4) !== "REFT" || version > 2 || !isFramed) throw new RangeError("It is no table.");
    const idLength = version === 2 && bytes.toString("latin1", 24, 28) === "s256" ? 32 : 20;
    this.#addRefs({ bytes, headerSize, idLength, end });
    this.#addLogs({ bytes, headerSize, idLength, end });
    this.lastTransaction = Number(bytes.readBigUInt64BE(16));
  }

  #addRefs({ bytes, headerSize, idLength, end }: Table): void {
    const firstTransaction = Number(bytes.readBigUInt64BE(8));
    // The first block counts the file's header as its own.
    let start = 0;
    let at = headerSize;
    while (at < end && bytes[at] === REF_BLOCK) {
      const blockEnd = start + bytes.readUIntBE(at + 1, 3);
      this.#eachRecord(bytes.subarray(at + BLOCK_HEADER, blockEnd), (key, type, fields) => {
        const transaction = firstTransaction + fields.number();
        this.refs.set(decodeName(key), { value: refValue(type, fields, idLength), transaction });
      });
      at = blockEnd;
      while (at < end && bytes[at] === 0) at++;
      start = at;
    }
  }

  #addLogs({ bytes, headerSize, idLength, end }: Table): void {
    let at = Number(bytes.readBigUInt64BE(end + headerSize + 24)) || headerSize;
    while (at < end && bytes[at] === LOG_BLOCK) {
      const packed = bytes.subarray(at + BLOCK_HEADER, end);
      // Node's types do not know what `info` returns.
      const { buffer, engine } = inflateSync(packed, { info: true, maxOutputLength: LARGEST_BLOCK }) as unknown as {
        buffer: Buffer;
        engine: { bytesWritten: number };
      };
      this.#eachRecord(buffer, (key, type, fields) => this.#addLog(key, type, fields, idLength));
      at += BLOCK_HEADER + engine.bytesWritten;
    }
  }

  /** The key is the ref's name, a NUL, and the transaction's number with its bits inverted. */
  #addLog(key: Buffer, type: number, fields: Fields, idLength: number): void {
    this.logs.delete(key.toString("latin1"));
    if (type === 0) return;
    const id = fields.take(2 * idLength).toString("hex", idLength);
    // Between the ids and the message come a name, an address, a time and its zone.
    fields.text();
    fields.text();
    fields.number();
    fields.take(2);
    const message = fields.text().trimEnd();
    const name = decodeName(key.subarray(0, -9));
    const transaction = Number(BigInt.asUintN(64, ~key.readBigUInt64BE(key.length - 8)));
    // An id of zeros only marks that the log exists, or that the ref was renamed.
    if (!/^0+$/.test(id)) this.logs.set(key.toString("latin1"), { name, transaction, id, message });
  }

  /** A block ends with a table of three bytes for each restart point, and two bytes for their count. */
  #eachRecord(block: Buffer, readValue: (key: Buffer, type: number, fields: Fields) => void): void {
    const restarts = block.readUInt16BE(block.length - 2);
    const fields = new Fields(block.subarray(0, block.length - 2 - 3 * restarts));
    let key = Buffer.alloc(0);
    this.#unpacked += block.length;
    while (fields.hasMore()) {
      const shared = fields.number();
      const lengthAndType = fields.number();
      key = Buffer.concat([key.subarray(0, shared), fields.take(Math.floor(lengthAndType / 8))]);
      this.#unpacked += key.length;
      if (this.#unpacked > MOST_UNPACKED) throw new RangeError("It holds too much.");
      readValue(key, lengthAndType % 8, fields);
    }
  }
}

function refValue(type: number, fields: Fields, idLength: number): string | undefined {
  if (type === 0) return undefined;
  if (type === 3) return `ref: ${fields.text()}`;
  // A tag, of type 2, also has the id of what it points to.
  return fields.take(type * idLength).toString("hex", 0, idLength);
}

/** Reads one field after another, and throws past the end. */
class Fields {
  #at = 0;

  constructor(readonly bytes: Buffer) {}

  hasMore(): boolean {
    return this.#at < this.bytes.length;
  }

  take(length: number): Buffer {
    if (this.#at + length > this.bytes.length) throw new RangeError("A record is cut short.");
    this.#at += length;
    return this.bytes.subarray(this.#at - length, this.#at);
  }

  /** Seven bits in each byte, and the eighth says that another byte follows. */
  number(): number {
    let value = -1;
    for (;;) {
      const byte = this.take(1).readUInt8();
      value = (value + 1) * 0x80 + (byte & 0x7f);
      if (byte < 0x80) return value;
    }
  }

  text(): string {
    return decodeName(this.take(this.number()));
  }
}
