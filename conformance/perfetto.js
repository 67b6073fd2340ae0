// Loads a trace in Perfetto's trace processor, and prints each query's rows as a line of JSON.
// Usage: node perfetto.js FOLDER TRACE [SQL..], where FOLDER holds a build of Perfetto's UI.
"use strict";
const fs = require("fs"), path = require("path"), vm = require("vm");
const [folder, trace, ...queries] = process.argv.slice(2);

const varint = (number) => number < 128 ? [number] : [number % 128 | 128, ...varint(Math.floor(number / 128))];
const field = (number, bytes) => Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);

function takeVarint(cursor) {
  for (let value = 0n, shift = 0n; ; shift += 7n) {
    const byte = cursor.bytes[cursor.at++];
    value |= BigInt(byte & 127) << shift;
    if (byte < 128) return value;
  }
}

// The values of one field of a protobuf message whose fields are all varints or bytes.
function values(bytes, wanted) {
  const found = [];
  for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length; ) {
    const key = Number(takeVarint(cursor));
    let value = takeVarint(cursor);
    if (key % 8 === 2) value = bytes.subarray(cursor.at, cursor.at += Number(value));
    if (key >> 3 === wanted) found.push(value);
  }
  return found;
}

// Each cell of a batch of results, as JSON. Integers keep all 64 bits.
function cells(batch) {
  const [kinds, integers, floats, strings] = [1, 2, 3, 5].map((number) => Buffer.concat(values(batch, number)));
  const cursor = { bytes: integers, at: 0 }, texts = strings.toString().split("\0").values();
  let float = -8;
  const read = {
    1: () => "null",
    2: () => String(BigInt.asIntN(64, takeVarint(cursor))),
    3: () => JSON.stringify(floats.readDoubleLE(float += 8)),
    4: () => JSON.stringify(texts.next().value),
  };
  return [...kinds].map((kind) => read[kind]());
}

// The engine is built for a web worker, so it gets a context that looks like one.
async function startEngine() {
  const self = { location: { href: "file:///" } };
  class XMLHttpRequest {
    open(_method, name) { this.response = fs.readFileSync(path.join(folder, name)); }
    send() {}
  }
  vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), {
    self, WorkerGlobalScope: {}, XMLHttpRequest, console: { ...console, warn() {} },
    URL, TextDecoder, Uint8Array, performance, crypto, setTimeout, clearTimeout,
  });
  await new Promise(setImmediate);
  const replies = [], port = { postMessage: (bytes) => replies.push(bytes) };
  self.onmessage({ data: port });
  return (method, argument = Buffer.alloc(0)) => {
    port.onmessage({ data: field(1, Buffer.concat([Buffer.from([16, method]), argument])) });
    return values(Buffer.concat(replies.splice(0)), 1);
  };
}

function check(replies, result, error) {
  const results = replies.flatMap((reply) => values(reply, result));
  const message = results.flatMap((result) => values(result, error)).join("");
  if (message) throw new Error(message);
  return results;
}

startEngine().then((call) => {
  const APPEND = 1, FINALIZE = 2, QUERY = 3;
  const file = fs.openSync(trace), chunk = Buffer.alloc(16 << 20);
  for (let length; (length = fs.readSync(file, chunk)); ) check(call(APPEND, field(101, chunk.subarray(0, length))), 201, 2);
  call(FINALIZE);
  for (const query of queries) {
    const results = check(call(QUERY, field(103, field(1, Buffer.from(query)))), 203, 2);
    const width = values(results[0], 1).length, all = results.flatMap((result) => values(result, 3)).flatMap(cells), rows = [];
    for (let at = 0; at < all.length; at += width) rows.push(`[${all.slice(at, at + width)}]`);
    console.log(`[${rows}]`);
  }
}).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
