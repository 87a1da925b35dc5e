// Made-up secrets in the files where people keep them. A language model wrote the files, and marked each secret with « ».
// Nobody has checked the labels by hand. The values are put together here, so that no scanner takes them for real.

const mixed = (length, seed) => {
  const letters = "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xYzCf";
  return Array.from({ length }, (_, at) => letters[(seed + at * at + 7 * at + (at >> 1)) % letters.length]).join("");
};
const hex = (length) => "9f3a6c1e07b45d82".repeat(8).slice(0, length);
const GITHUB = `«ghp_${mixed(36, 1)}»`;
const OPENAI = `«sk-proj-${mixed(48, 2)}»`;
const PASSWORD = "«Tr0ub4dor-x91»";
const PLAIN = `«${mixed(32, 3)}»`;
const key = (kind, newline = "\n") =>
  [`-----BEGIN ${kind}-----`, `«${mixed(64, 4)}»`, mixed(64, 5), `-----END ${kind}-----`, ""].join(newline);

/** By path in a project. Each has one secret. */
export const KEPT_SECRETS = {
  ".envrc": `export STAGE=dev\nexport GITHUB_TOKEN=${GITHUB}\n`,
  "api/.envrc": `export DB_PASSWORD='${PASSWORD}'\n`,
  "web/.envrc": `export DATABASE_URL=postgres://shop:${PASSWORD}@db.internal/shop\n`,
  ".mcp.json": `{"mcpServers":{"search":{"command":"search","env":{"BRAVE_API_KEY":"${PLAIN}"}}}}`,
  ".cursor/mcp.json": `{"mcpServers":{"a":{"url":"https://a.invalid","headers":{"Authorization":"Bearer ${PLAIN}"}}}}`,
  ".vscode/mcp.json": `{"servers":{"a":{"command":"npx","args":["server","--api-key","${PLAIN}"]}}}`,
  ".claude/settings.local.json": `{"env":{"ANTHROPIC_AUTH_TOKEN":"«sk-ant-api03-${mixed(60, 6)}»"}}`,
  ".vscode/launch.json": `{"configurations":[{"env":{"STRIPE":"«sk_${"live"}_${mixed(24, 7)}»"}}]}`,
  ".vscode/sftp.json": `{"host":"a.invalid","username":"me","password":"${PASSWORD}"}`,
  ".idea/workspace.xml": `<envs><env name="DB_PASSWORD" value="${PASSWORD}" /></envs>`,
  ".codex/config.toml": `[mcp_servers.a.env]\nAPI_TOKEN = "${PLAIN}"\n`,
  "mise.local.toml": `[env]\nOPENAI_API_KEY = "${OPENAI}"\n`,
  "docker-compose.override.yml": `services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: ${PASSWORD}\n`,
  "compose.local.yml": `services:\n  app:\n    environment:\n      - JWT_SECRET=${PLAIN}\n`,
  "config/database.yml": `production:\n  username: shop\n  password: ${PASSWORD}\n`,
  "config/local.json": `{"slack":{"hook":"https://hooks.slack.com/services/«T01/B02/${mixed(24, 8)}»"}}`,
  "config/prod.secret.exs": `config :shop, secret_key_base: "«${hex(64)}»"\n`,
  "shop/settings/local.py": `SECRET_KEY = "${PLAIN}"\n`,
  "wp-config.php": `<?php\ndefine( 'DB_PASSWORD', '${PASSWORD}' );\n`,
  "src/config.local.js": `export default { apiKey: "«AIza${mixed(35, 9)}»" };\n`,
  "src/main/resources/application-local.properties": `spring.datasource.password=${PASSWORD}\n`,
  "appsettings.Development.json": `{"ConnectionStrings":{"Db":"Server=db;User Id=sa;Password=${PASSWORD};"}}`,
  "gradle.properties": `ossrhUsername=me\nossrhPassword=${PASSWORD}\n`,
  ".mvn/settings.xml": `<server><id>a</id><password>${PASSWORD}</password></server>`,
  "nuget.config": `<add key="ClearTextPassword" value="${PLAIN}" />`,
  "auth.json": `{"github-oauth":{"github.com":"${GITHUB}"}}`,
  ".bundle/config": `---\nBUNDLE_GEMS__CONTRIBSYS__COM: "«${hex(8)}:${hex(8)}»"\n`,
  "pip.conf": `[global]\nindex-url = https://me:${PASSWORD}@pypi.internal/simple\n`,
  ".sentryclirc": `[auth]\ntoken=«${hex(64)}»\n`,
  ".s3cfg": `[default]\nsecret_key = «${mixed(40, 10)}»\n`,
  ".my.cnf": `[client]\nuser=me\npassword=«sunshine»\n`,
  "docker/config.json": `{"auths":{"registry.invalid":{"auth":"«${mixed(40, 11)}»"}}}`,
  "ansible/inventory.ini": `web ansible_user=me ansible_become_pass=${PASSWORD}\n`,
  ".vault_pass": `${PLAIN}\n`,
  "k8s/db.yaml": `kind: Secret\ndata:\n  password: «VHIwdWI0ZG9yLXg5MQ==»\n`,
  "k8s/cluster.yaml": `users:\n- user:\n    client-key-data: «LS0tLS1CRUdJTi${mixed(80, 12)}»\n`,
  "deploy.sh": `#!/bin/sh\ncurl -u me:${PASSWORD} https://a.invalid/deploy\n`,
  "scripts/backup.sh": `#!/bin/sh\nmysqldump -u root -p${PASSWORD} shop\n`,
  "scripts/try.py": `client = OpenAI(api_key="${OPENAI}")\n`,
  "src/tools/bot/main.py": `TOKEN = "«xox${"b"}-1234567890-${mixed(24, 13)}»"\n`,
  "explore.ipynb": `{"cells":[{"source":["login(\\"«hf_${mixed(34, 14)}»\\")"]}]}`,
  "requests.http": `GET https://a.invalid/me\nAuthorization: Bearer ${PLAIN}\n`,
  "notes.txt": `The token for the release: ${GITHUB}\n`,
  "TODO.md": `Staging login: admin, ${PASSWORD}\n`,
  "accessKeys.csv": `Access key ID,Secret access key\nAKIA${"Q7".repeat(8)},«${mixed(40, 15)}»\n`,
  deploy_key: key("OPENSSH PRIVATE KEY"),
  "infra/ssh/bastion": key("RSA PRIVATE KEY"),
  "signing.asc": key("PGP PRIVATE KEY BLOCK"),
  "shop-381204-1f2e.json": `{"type":"service_account","private_key":"${key("PRIVATE KEY", "\\n")}"}`,
  "age.txt": `«AGE-SECRET-KEY-1${mixed(58, 16).toUpperCase()}»\n`,
};

/** Files that look like those, and hold no secret. */
export const LOOK_ALIKES = {
  "plain/.envrc":
    'export GITHUB_TOKEN=$(gh auth token)\nexport API_KEY="${API_KEY}"\nexport SSH_KEY=~/.ssh/id_ed25519\n',
  "plain/.mcp.json": '{"env":{"GITHUB_TOKEN":"${GITHUB_TOKEN}","API_KEY":"<your key>","TOKEN":"YOUR_TOKEN_HERE"}}',
  "plain/compose.yml": "DATABASE_URL: postgres://postgres:postgres@db/app\nPOSTGRES_PASSWORD: example\n",
  "plain/ci.yml": "token: ${{ secrets.GITHUB_TOKEN }}\ncache-key: linux-node-20\nid-token: write\n",
  "plain/package-lock.json": '{"jsonwebtoken":"^9.0.2","registry-auth-token":"5.0.2-beta"}',
  "plain/settings.py": 'SECRET_KEY = os.environ["SECRET_KEY"]\nPASSWORD = read_password_2()\n',
  "plain/en.json": '{"password":"Your password","token":"Token"}',
  "plain/RULES.md": "Never print what starts with -----BEGIN OPENSSH PRIVATE KEY-----.\nA token starts with ghp_.\n",
  "plain/aws.ini": "aws_access_key_id = AKIAIOSFODNN7EXAMPLE\n",
  "plain/app.toml": 'api_key_env = "OPENAI_API_KEY"\npassword_file = "/run/secrets/db"\npublic_key = "a1b2c3d4e5f6"\n',
};
