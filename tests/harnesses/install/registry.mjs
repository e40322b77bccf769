// An npm registry on loopback, which has only our packages.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";

/** Gives its `url`, and `publish(tarball)`, which makes that version the latest. */
export async function startRegistry(t) {
  const served = new Map();
  const server = createServer((request, response) => {
    const found = served.get(request.url.slice(1));
    if (Buffer.isBuffer(found)) return response.end(found);
    response.writeHead(found ? 200 : 404, { "content-type": "application/json" });
    return response.end(JSON.stringify(found ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;

  function list(manifest, file, bytes) {
    const { name, version } = manifest;
    const entry = served.get(name) ?? { name, versions: {}, time: {} };
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    entry.versions[version] = { ...manifest, dist: { tarball: url + file, integrity } };
    // pnpm passes over what was published in the last day.
    entry.time[version] = new Date(0).toISOString();
    served.set(name, { ...entry, "dist-tags": { latest: version } });
  }

  function publish(tarball) {
    const manifest = JSON.parse(execFileSync("tar", ["-xzOf", tarball, "package/package.json"]));
    const bytes = readFileSync(tarball);
    served.set(basename(tarball), bytes);
    list(manifest, basename(tarball), bytes);
    // The other platforms' packages are listed, and cannot be fetched.
    for (const [name, version] of Object.entries(manifest.optionalDependencies ?? {})) {
      const [os, cpu] = name.split("-").slice(-2);
      if (!served.get(name)?.versions[version]) list({ name, version, os: [os], cpu: [cpu] }, `${name}-absent.tgz`, name);
    }
  }

  return { url, publish };
}
