/** Gives a name's IP addresses, in the order in which to try them. The proxy checks each before it connects. */
export type Resolver = (name: string) => Promise<string[]>;
