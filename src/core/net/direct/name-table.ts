/** 198.18.0.0/15 is set aside for benchmarks, so no real server has an address in it. */
const FIRST_ADDRESS = (198 << 8) + 18;
const SIZE = 2 ** 17;
/** The first is the network's, and the second the resolver's. */
const RESERVED = 2;
/** Of listed names, and as many of others. */
export const MOST_NAMES = 4096;

/**
 * Gives each name that a run looks up an address of its own, which stands for that name in a `connect`. The name that was
 * used longest ago is forgotten first, and unlisted names never crowd out listed ones. Addresses are given in turn, so that
 * a forgotten one stands for nothing for a long while. Even then it gains nothing: a connection is judged by its name.
 */
export class NameTable {
  /** From name to address, the oldest first. */
  readonly #listed = new Map<string, string>();
  readonly #others = new Map<string, string>();
  readonly #names = new Map<string, string>();
  #next = RESERVED;

  /** `isListed` takes a name or an address, on any port. */
  constructor(private readonly isListed: (host: string) => boolean) {}

  get size(): number {
    return this.#names.size;
  }

  addressOf(name: string): string {
    const address = this.#listed.get(name) ?? this.#others.get(name) ?? this.#freeAddress();
    this.#listed.delete(name);
    this.#others.delete(name);
    const group = this.isListed(name) ? this.#listed : this.#others;
    group.set(name, address);
    this.#names.set(address, name);
    for (const [oldest, itsAddress] of group) {
      // probe name-table-bounded: true
      if (group.size <= MOST_NAMES) break;
      group.delete(oldest);
      this.#names.delete(itsAddress);
    }
    return address;
  }

  /** It counts as a use. */
  nameAt(address: string): string | undefined {
    const name = this.#names.get(address);
    if (name !== undefined) this.addressOf(name);
    return name;
  }

  #freeAddress(): string {
    for (;;) {
      const number = this.#next;
      this.#next = number + 1 < SIZE ? number + 1 : RESERVED;
      const top = FIRST_ADDRESS + (number >> 16);
      const address = [top >> 8, top & 255, (number >> 8) & 255, number & 255].join(".");
      // Some VPNs use this range too, so the user may have listed an address in it.
      if (!this.#names.has(address) && !this.isListed(address)) return address;
    }
  }
}
