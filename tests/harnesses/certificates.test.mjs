// The model client and the journal's export against TLS servers on loopback, whose certificates no public authority has signed.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:https";
import { test } from "node:test";
import { createProject } from "./rig/index.mjs";

/** A server that gives one reply, and a project with an authority's, the server's and a client's PEM files. */
async function start(t, text, options = {}) {
  const project = await createProject(t);
  const certify = (name, more) =>
    project.must("openssl", `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`.trim().split(" "));
  await certify("ca", "");
  for (const name of ["server", "client"]) {
    await certify(name, "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
  }
  const [key, cert, ca] = ["server.key", "server.pem", "ca.pem"].map(project.read);
  const server = createServer({ key, cert, ca, ...options }, (request, reply) => request.resume().on("end", () => reply.end(text)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { project, url: `https://127.0.0.1:${server.address().port}` };
}

test("a private authority is trusted through SSL_CERT_FILE, and only so", async (t) => {
  const { project, url } = await start(t, '{"choices": [{"message": {"content": "yes"}}]}');

  async function ask(env) {
    const model = { api: "openai", url, name: "m" };
    await project.must("harness-host", ["ask-model"], { env, input: JSON.stringify({ model, prompt: "Hello", inbox: project.path("answer") }) });
    return JSON.parse(project.read("answer"));
  }
  assert.match((await ask({})).Err, /UnknownIssuer/);
  assert.deepEqual(await ask({ SSL_CERT_FILE: project.path("ca.pem") }), { Ok: "yes" });
  assert.match((await ask({ SSL_CERT_FILE: project.path("missing.pem") })).Err, /missing\.pem/);
});

test("a collector's authority and the client's own certificate come from the OTLP variables", async (t) => {
  const { project, url } = await start(t, "", { requestCert: true });
  await project.must("harness-host", ["serve"], { input: '{"type": "tool_call", "tool": "read"}\n' });
  const post = (env) => project.host(["log", "--otlp", url], { env: { OTEL_EXPORTER_OTLP_TIMEOUT: "3000", ...env } });
  const trusting = { OTEL_EXPORTER_OTLP_CERTIFICATE: "ca.pem" };
  const known = { OTEL_EXPORTER_OTLP_LOGS_CLIENT_CERTIFICATE: "client.pem", OTEL_EXPORTER_OTLP_CLIENT_KEY: "client.key" };

  assert.match((await post(known)).stderr, /UnknownIssuer/);
  assert.match((await post(trusting)).stderr, /did not take it/);
  assert.match((await post({ ...trusting, ...known, OTEL_EXPORTER_OTLP_CLIENT_KEY: "ca.key" })).stderr, /^error: .*key cannot be used/);
  assert.match((await post({ ...trusting, ...known })).stderr, /^sent 1 record /);
});
