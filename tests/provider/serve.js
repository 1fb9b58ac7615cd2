// An OpenID provider on loopback. It prints its issuer, reads its set-up as one line of JSON, and
// prints "ready". Its own development pages take any password for a login.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
// Under this name it is another site than Labboard, as a campus's is, and cookies behave so.
const issuer = `http://localhost:${server.address().port}`;
console.log(issuer);

const input = createInterface({ input: process.stdin }).on("close", () => process.exit());
const [line] = await once(input, "line");
const { client, accounts, emailInIdToken, forges } = JSON.parse(line);
const provider = new Provider(issuer, {
  clients: [client],
  clientAuthMethods: [client.token_endpoint_auth_method],
  claims: { openid: ["sub"], email: ["email", "email_verified"] },
  conformIdTokenClaims: !emailInIdToken,
  features: { userinfo: { enabled: !emailInIdToken } },
  pkce: { required: () => true },
  findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});

provider.use(async (context, next) => {
  await next();
  if (context.response.is("html")) {
    // Its pages would fetch a font from the internet.
    context.set("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'");
  }
  if (forges && context.body?.id_token) {
    const [header, payload, signature] = context.body.id_token.split(".");
    const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), ...forges };
    const forged = Buffer.from(JSON.stringify(claims)).toString("base64url");
    context.body.id_token = [header, forged, signature].join(".");
  }
});
server.on("request", provider.callback());
console.log("ready");
