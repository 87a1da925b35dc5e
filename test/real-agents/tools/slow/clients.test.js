// Clients that know no proxy, against servers of the test's own. The JVM's are in jvm.test.js.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { REACHED, serve, serveTcp } from "../../../core/net/fixture.js";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { writeFiles } from "../../../support/home.js";
import { PATIENCE_MS, projectWith } from "./support.js";

const options = { resolveHost: async () => ["127.0.0.1"] };
const allowing = (port) => ({ network: { allow: [`listed.example.test:${port}`, `localhost:${port}`] } });
const TOLD = 'cat "$RUNCAGE_DENIALS"';
const offer = (port) => `--allow-host other.example.test:${port}`;

async function freePort() {
  const { server, port } = await serveTcp(() => {});
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Runs a server outside the cage until the test ends, and resolves once it has said `ready`. */
async function daemon([command, ...args], env, ready) {
  const child = spawn(command, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  onTestFinished(() => (child.kill("SIGINT"), exited));
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  await expect.poll(() => log, { timeout: 60_000 }).toContain(ready);
}

describe.runIf(IS_ISOLATED)("with no setting", { timeout: PATIENCE_MS }, () => {
  test("psql reaches PostgreSQL by name, as localhost and by its socket", async () => {
    const { home, env, outside, inside } = projectWith({});
    const bin = `/usr/lib/postgresql/${readdirSync("/usr/lib/postgresql")[0]}/bin`;
    const port = await freePort();
    await outside(`${bin}/initdb --no-sync -A trust -U dev ~/db`);
    await daemon([`${bin}/postgres`, "-D", `${home}/db`, "-p", `${port}`, "-k", home], env, "ready to accept");
    const psql = (host) => `psql -h ${host} -p ${port} -U dev -Atc 'select 6 * 7' postgres`;
    const config = { ...allowing(port), allowSockets: [`${home}/.s.PGSQL.${port}`] };
    const script = ["listed.example.test", "localhost", home].map(psql).join("; ");
    const output = await inside(`${script}; ! ${psql("other.example.test")}; ${TOLD}`, config, options);
    expect(output).toMatch(/^42\n42\n42\n/);
    expect(output).toContain(offer(port));
  });

  test("ssh logs in to an sshd", async () => {
    const { home, env, outside, inside } = projectWith({});
    const port = await freePort();
    await outside("for key in ~/host src/login; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
    // The server knows one account, a made-up one.
    writeFiles(home, { passwd: `dev:x:${process.getuid()}:${process.getgid()}::${home}:/bin/sh\n`, group: "" });
    const accounts = {
      LD_PRELOAD: "libnss_wrapper.so",
      NSS_WRAPPER_PASSWD: `${home}/passwd`,
      NSS_WRAPPER_GROUP: `${home}/group`,
    };
    await outside("cp src/login.pub ~");
    const settings = [
      `AuthorizedKeysFile=${home}/login.pub`,
      "StrictModes=no",
      "PidFile=none",
      "ListenAddress=127.0.0.1",
    ];
    const sshd = ["/usr/sbin/sshd", "-De", "-f/dev/null", `-h${home}/host`, `-p${port}`];
    await daemon([...sshd, ...settings.map((setting) => `-o${setting}`)], { ...env, ...accounts }, "listening");
    const ssh = (host) =>
      `ssh -i src/login -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p ${port} dev@${host} echo ${REACHED}`;
    const script = `${ssh("listed.example.test")}; ! ${ssh("other.example.test")}; ${TOLD}`;
    const output = await inside(script, { ...allowing(port), notSecret: ["src/login"] }, options);
    expect(output).toMatch(new RegExp(`^${REACHED}\nconnect `));
    expect(output).toContain(offer(port));
  });

  test("a static Go program dials, many times at once", async () => {
    const { port } = await serveTcp((socket) => socket.end(REACHED));
    const { outside, inside } = projectWith({
      "src/dial.go": `package main
        import ("fmt"; "io"; "net"; "os")
        func main() {
          results := make(chan string)
          for i := 0; i < 100; i++ {
            go func() {
              c, err := net.Dial("tcp", os.Args[1])
              if err != nil { results <- "refused"; return }
              text, _ := io.ReadAll(c)
              results <- fmt.Sprint(string(text), " ", c.RemoteAddr().(*net.TCPAddr).Port)
            }()
          }
          counts := map[string]int{}
          for i := 0; i < 100; i++ { counts[<-results]++ }
          fmt.Println(counts)
        }`,
    });
    await outside("CGO_ENABLED=0 go build -o src/dial src/dial.go");
    const script = `src/dial listed.example.test:${port}; src/dial other.example.test:${port}; ${TOLD}`;
    const output = await inside(script, allowing(port), options);
    expect(output).toContain(`map[${REACHED} ${port}:100]\nmap[refused:100]\n`);
    expect(output).toContain(offer(port));
  });

  test("Node's fetch works without the proxy's variables, and its own resolver answers", async () => {
    const { port } = await serve();
    const { inside } = projectWith({
      "src/fetch.mjs": `import { resolve4 } from "node:dns/promises";
        const get = (name) => fetch("http://" + name + ".example.test:${port}").then((r) => r.text(), (e) => e.cause.code);
        console.log(await get("listed"), await get("other"), (await resolve4("listed.example.test")).length);`,
    });
    const output = await inside(`env -u NODE_USE_ENV_PROXY node src/fetch.mjs; ${TOLD}`, allowing(port), options);
    expect(output).toContain(`${REACHED} EACCES 1\n`);
    expect(output).toContain(offer(port));
  });
});
