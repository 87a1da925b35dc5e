import { describe, expect, test } from "vitest";
import { makeCertificate, REACHED, serve } from "../../../core/net/fixture.js";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { SECRET, writeFiles } from "../../../support/home.js";
import { PATIENCE_MS, projectWith } from "./support.js";

const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
const named = (name) => `<groupId>test.example</groupId><artifactId>${name}</artifactId><version>1</version>`;
const child = (parent, more = "") =>
  pom(`<parent>${named(parent)}<relativePath/></parent><artifactId>app</artifactId>${more}`);
const resolveHost = async () => ["127.0.0.1"];
const allowing = (port) => ({ network: { allow: [`repo.example.test:${port}`, `127.0.0.1:${port}`] } });

describe.runIf(IS_ISOLATED)("beside a .env", { timeout: PATIENCE_MS }, () => {
  test("Maven uses the user's repository offline, and downloads over HTTPS into its HOME", async () => {
    const { home, project, outside, inside } = projectWith({ "pom.xml": child("cached") });
    writeFiles(home, {
      ".m2/repository/test/example/cached/1/cached-1.pom": pom(named("cached")),
      ".m2/settings.xml": `<settings><servers><server><id>own</id><password>${SECRET}</password></server></servers></settings>`,
    });
    expect(await inside("mvn -B --offline validate; cat ~/.m2/settings.xml")).toContain("BUILD SUCCESS");

    const { file, tls } = makeCertificate();
    const { port } = await serve(
      ({ url }, response) => (url.endsWith(".pom") ? response.end(pom(named("fresh"))) : response.writeHead(404).end()),
      { tls },
    );
    const repository = `<repositories><repository><id>central</id><url>https://repo.example.test:${port}</url></repository></repositories>`;
    writeFiles(project, { "pom.xml": child("fresh", repository) });
    await outside(`keytool -importcert -noprompt -file ${file} -keystore src/trusted -storepass made-up 2>&1`);
    const script = `export MAVEN_OPTS='-Djavax.net.ssl.trustStore=src/trusted -Djavax.net.ssl.trustStorePassword=made-up'
      mvn -B validate; ls ~/.m2/repository/test/example/fresh/1`;
    expect(await inside(script, allowing(port), { resolveHost })).toMatch(/^fresh-1\.pom$/m);
    expect(await outside("ls ~/.m2/repository/test/example")).toBe("cached\n");
  });

  test("both of the JDK's clients reach a listed name, and the JVM's home is the run's", async () => {
    const { port } = await serve();
    const { inside } = projectWith({
      "src/Fetch.java": `
        import java.net.*;
        import java.net.http.*;
        public class Fetch {
          public static void main(String[] args) throws Exception {
            URI uri = URI.create("http://repo.example.test:${port}/");
            System.out.println(new String(uri.toURL().openStream().readAllBytes()));
            HttpRequest request = HttpRequest.newBuilder(uri).build();
            System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
            System.out.println(System.getProperty("user.home").equals(System.getenv("HOME")));
          }
        }`,
    });
    expect(await inside("java src/Fetch.java", allowing(port), { resolveHost })).toBe(`${REACHED}\n${REACHED}\ntrue\n`);
  });

  test("Gradle and its daemon build twice with the network closed", async () => {
    const { inside } = projectWith({ "build.gradle": "task hello { doLast { println 'built' } }" });
    expect(await inside("gradle --offline -q hello; gradle --offline -q hello")).toMatch(/^built\n[^]*^built$/m);
  });
});
