// A shell that writes no file and reaches no network, where the system has a sandbox.
import { spawnSync } from "node:child_process";

// Programs need somewhere for temporary files. Under bubblewrap that is memory, and goes with the command.
const BUBBLEWRAP =
  "bwrap --ro-bind / / --dev /dev --ro-bind-try /dev/shm /dev/shm --tmpfs /dev/scratch --setenv TMPDIR /dev/scratch " +
  "--unshare-all --proc /proc --new-session --cap-drop ALL --die-with-parent";
const SEATBELT =
  "(version 1)(allow default)(deny file-write*)(deny signal)(allow signal (target same-sandbox))" +
  '(allow file-write* (subpath "/dev") (subpath "/private/var/folders"))';
/** @type {Record<string, {arch: number, socket: number}>} From Linux's audit.h and its tables of system calls. */
const PROCESSORS = { x64: { arch: 0xc000003e, socket: 41 }, arm64: { arch: 0xc00000b7, socket: 198 } };

// The kernel counts each failed attempt in the sandbox's own network: no route, no TCP server, no UDP server.
const ATTEMPTS = "^Ip:( [0-9]+){11} [1-9]|^Tcp:( -?[0-9]+){6} [1-9]|^Udp: [0-9]+ [1-9]|6(OutNoRoutes|NoPorts)\\s+[1-9]";
export const ATTEMPTED = "pstack: the command tried to use the network.";
const REPORTER = `"$0" -c "$1"; s=$?; grep -sEq '${ATTEMPTS}' /proc/net/snmp* && printf '\\n${ATTEMPTED}\\n'; exit $s`;
// Nothing counts a refused local socket, nor any attempt on macOS.
const NETWORK_ERROR = /network is unreachable|ENETUNREACH|ENOTFOUND|could not resolve host|(error|failed to) connect/i;

export const NO_SANDBOX = "This system has no sandbox (on Linux, install bubblewrap)";

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A seccomp program, in printf's escapes. A socket file, such as Docker's, would work in a read-only folder and from
 * any network namespace. So only the kinds of socket that the namespace contains may be made.
 * @param {{arch: number, socket: number}} processor
 */
function socketFilter({ arch, socket }) {
  const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
  // Each row is an operation, the rows to skip if true and if false, and a value.
  const rows = [
    [LOAD, 0, 0, 4], // the processor
    [IF_EQUAL, 0, 8, arch],
    [LOAD, 0, 0, 0], // the system call
    [IF_AT_LEAST, 6, 0, 0x40000000], // x32 has other numbers
    [IF_EQUAL, 5, 0, 425], // io_uring makes sockets too
    [IF_EQUAL, 0, 5, socket],
    [LOAD, 0, 0, 16], // the kind of socket
    [IF_EQUAL, 3, 0, 2], // IPv4
    [IF_EQUAL, 2, 0, 10], // IPv6
    [IF_EQUAL, 1, 0, 16], // netlink
    [RETURN, 0, 0, 0x00050065], // fail with "network is unreachable"
    [RETURN, 0, 0, 0x7fff0000], // allow
  ];
  return rows
    .flatMap(([code, ifTrue, ifFalse, value]) => [
      code,
      0,
      ifTrue,
      ifFalse,
      ...[0, 8, 16, 24].map((by) => value >>> by),
    ])
    .map((byte) => `\\${(byte & 0xff).toString(8)}`)
    .join("");
}

/** The starts of the two command lines. A quoted command follows either one. */
function launchers() {
  if (process.platform === "darwin") {
    const launcher = (/** @type {string} */ more) => `sandbox-exec -p ${quoted(SEATBELT + more)} "$0" -c`;
    return { offline: launcher("(deny network*)"), online: launcher("") };
  }
  const processor = PROCESSORS[process.arch];
  const filtered = processor ? `printf '${socketFilter(processor)}' | ${BUBBLEWRAP} --seccomp 3` : "false";
  return {
    offline: `${filtered} /bin/sh -c ${quoted(REPORTER)} 3<&0 </dev/null "$0"`,
    online: `${BUBBLEWRAP} --share-net "$0" -c`,
  };
}

const LAUNCHERS = launchers();

/** @type {boolean | undefined} */
let works;

/** The sandbox is tried, since a container may refuse to run it. */
export function hasSandbox() {
  works ??= spawnSync("/bin/sh", ["-c", confined("true")], { timeout: 10_000 }).status === 0;
  return works;
}

/** @param {string} command */
export const confined = (command) => `${LAUNCHERS.offline} ${quoted(command)}`;

/**
 * The same confined command with the network. Files stay read-only.
 * @param {string} command
 */
export const withNetwork = (command) => command.replace(LAUNCHERS.offline, () => LAUNCHERS.online);

/**
 * Whether the sandbox stopped this command from using the network.
 * @param {string} command As it ran.
 * @param {string} output
 * @param {boolean} failed
 */
export const neededNetwork = (command, output, failed) =>
  command.includes(LAUNCHERS.offline) &&
  (output.split("\n").includes(ATTEMPTED) || (failed && NETWORK_ERROR.test(output)));
