import { join } from "node:path";
import { expect, test } from "vitest";
import { loopbackNames } from "../../../src/core/net/proxy/variables.js";
import { serve } from "./fixture.js";
import { setUp } from "../../support/cage.js";
import { writeFiles } from "../../support/home.js";

const PYTHON = `import http.server, socket, threading, urllib.error, urllib.request
def serve(address, port=0):
    class Server(http.server.HTTPServer):
        address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        def server_bind(self): self.socket.bind(self.server_address)
    server = Server((address, port), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.socket.getsockname()[1]
def fetch(host, port):
    try: print(urllib.request.urlopen(f"http://{host}:{port}/").status)
    except urllib.error.HTTPError as error: print(error.code)
`;

test.each(["none", { allow: ["listed.invalid"] }])(
  "with the network %j, the proxy leads to the run's own servers",
  async (network) => {
    const { sh } = await setUp({ network });
    const input = `${PYTHON}
fetch("127.0.0.9", serve("127.0.0.9"))
fetch("127.8.9.10", serve("0.0.0.0"))
fetch("[::1]", serve("::1"))
fetch("[::1]", serve("::"))`;
    const { stdout, denials } = await sh("python3", { input });
    expect(stdout).toBe("200\n".repeat(4));
    expect(denials.filter(({ operation }) => operation === "connect")).toEqual([]);
  },
);

test("the proxy does not take another program's server for the run's own", async () => {
  const { port } = await serve();
  const { sh } = await setUp();
  const input = `${PYTHON}
fetch("127.0.0.1", serve("127.0.0.1"))
fetch("127.0.0.1", ${port})
fetch("127.0.0.1", serve("127.0.0.9", ${port}))`;
  expect((await sh("no_proxy= NO_PROXY= python3", { input })).stdout).toBe("200\n403\n403\n");
});

test("the names for loopback in a hosts file are exempt from the proxy, up to a bound", async () => {
  const { home } = await setUp();
  const hosts = "127.0.1.1\tbox box.lan # old\r\n10.0.0.1 far\n# 127.0.0.1 gone\n::1 six *";
  writeFiles(home, { hosts, many: "127.0.0.1 ads.example\n".repeat(5000) });
  expect(loopbackNames(join(home, "hosts"))).toEqual(["box", "box.lan", "six"]);
  expect(loopbackNames(join(home, "many"))).toHaveLength(32);
});
