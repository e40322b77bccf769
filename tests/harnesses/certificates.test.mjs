// The model client against a TLS server on loopback, whose certificate no public authority has signed.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:https";
import { test } from "node:test";
import { createProject } from "./rig/index.mjs";

test("a private authority is trusted through SSL_CERT_FILE, and only so", async (t) => {
  const project = await createProject(t);
  const certify = (name, more) =>
    project.must("openssl", `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`.trim().split(" "));
  await certify("ca", "");
  await certify("server", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
  const server = createServer({ key: project.read("server.key"), cert: project.read("server.pem") }, (request, reply) =>
    request.resume().on("end", () => reply.end('{"choices": [{"message": {"content": "yes"}}]}')),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());

  async function ask(env) {
    const model = { api: "openai", url: `https://127.0.0.1:${server.address().port}`, name: "m" };
    await project.must("harness-host", ["ask-model"], { env, input: JSON.stringify({ model, prompt: "Hello", inbox: project.path("answer") }) });
    return JSON.parse(project.read("answer"));
  }
  assert.match((await ask({})).Err, /UnknownIssuer/);
  assert.deepEqual(await ask({ SSL_CERT_FILE: project.path("ca.pem") }), { Ok: "yes" });
  assert.match((await ask({ SSL_CERT_FILE: project.path("missing.pem") })).Err, /missing\.pem/);
});
