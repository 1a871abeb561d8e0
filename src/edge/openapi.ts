// The OpenAPI document, from the option tables.
import { HTTP_STATUS } from "../errors.ts";
import type { Control, Fields } from "../options/fields.ts";
import { describe, kebab, textFields } from "../options/text.ts";
import { VERSION } from "../version.ts";
import { OPERATIONS } from "./api.ts";

const [TEXT, INTEGER, BINARY] = [{ type: "string" }, { type: "integer" }, { type: "string", format: "binary" }];
const objectOf = (properties: object): object => ({ type: "object", properties });
const json = (description: string, schema: object): object => ({
  description,
  content: { "application/json": { schema } },
});

const PICTURE = {
  description: "The picture. Blockwave-Warnings, if present, is a JSON list.",
  content: { "image/*": { schema: BINARY } },
};
const PROBLEM = {
  description: "An RFC 9457 problem document.",
  content: {
    "application/problem+json": {
      schema: objectOf({
        type: TEXT,
        title: TEXT,
        status: INTEGER,
        detail: TEXT,
        code: { ...TEXT, enum: Object.keys(HTTP_STATUS) },
      }),
    },
  },
};
const INFO = objectOf({
  format: TEXT,
  mime: TEXT,
  width: INTEGER,
  height: INTEGER,
  channels: INTEGER,
  depth: INTEGER,
  hasAlpha: { type: "boolean" },
  frames: INTEGER,
  orientation: INTEGER,
});
const BODY = {
  required: true,
  content: {
    "application/octet-stream": { schema: BINARY },
    "multipart/form-data": { schema: objectOf({ file: BINARY, codebook: BINARY }) },
  },
};
const OPTIONAL_TOKEN = [{}, { token: [] }];

function schemaOf(control: Control): object {
  if (control.kind === "number")
    return { type: control.integer ? "integer" : "number", minimum: control.min, maximum: control.max };
  if (control.kind === "choice") return { ...TEXT, enum: control.choices.map(String) };
  return control.kind === "flag" ? { type: "boolean" } : TEXT;
}

function parametersOf(table: Fields): object[] {
  return textFields(table).map(([name, field]) => ({
    name: kebab(name),
    in: "query",
    description: describe(field),
    schema: schemaOf(field.control),
  }));
}

export function openApiDocument(base: string): object {
  const posts = Object.entries(OPERATIONS).map(([name, { summary, options }]) => {
    const responses = { 200: name === "info" ? json("The header.", INFO) : PICTURE, default: PROBLEM };
    return [
      `/v1/${name}`,
      {
        post: {
          operationId: name,
          summary,
          security: OPTIONAL_TOKEN,
          parameters: parametersOf(options),
          requestBody: BODY,
          responses,
        },
      },
    ];
  });
  const inPath = (name: string, description: string, example: string): object => ({
    name,
    in: "path",
    required: true,
    description,
    example,
    schema: TEXT,
  });
  const image = {
    operationId: "image",
    summary: "Resize a stored picture",
    parameters: [
      inPath(
        "options",
        "Those of /v1/thumbnail, joined by commas; also draw, width=auto, format=json, onerror=redirect and preset.",
        "width=320",
      ),
      inPath("path", "A key of the bucket, an asset, or a whole URL.", "samples/photo.jpg"),
    ],
    responses: {
      200: PICTURE,
      304: { description: "The client's copy is current." },
      307: { description: "To the source, with onerror=redirect." },
      default: PROBLEM,
    },
  };
  const id = inPath("id", "A path as for /image/, with its slashes encoded.", "samples/photo.jpg");
  const iiifInfo = {
    operationId: "iiifInfo",
    summary: "Describe a stored picture, as in the IIIF Image API 3.0",
    parameters: [id],
    responses: { 200: json("Its size, tiles and features.", { type: "object" }), default: PROBLEM },
  };
  const iiifImage = {
    operationId: "iiifImage",
    summary: "Get a region of a stored picture, as in the IIIF Image API 3.0",
    parameters: [
      id,
      inPath("region", "full, square, x,y,w,h or pct:x,y,w,h.", "square"),
      inPath("size", 'max, "w,", ",h", "w,h", "!w,h" or pct:n. A ^ before it allows enlarging.', "256,"),
      inPath("rotation", "0, 90, 180 or 270. A ! before it mirrors.", "0"),
      inPath("quality", "default, color or gray.", "default"),
      inPath("format", "jpg, png, webp, gif or jp2.", "jpg"),
    ],
    responses: { 200: PICTURE, 304: image.responses[304], default: PROBLEM },
  };
  const variants = {
    operationId: "variants",
    summary: "Queue the presets of an object of the bucket",
    security: OPTIONAL_TOKEN,
    parameters: [{ name: "key", in: "query", required: true, schema: TEXT }],
    responses: { 202: json("Queued.", objectOf({ queued: TEXT })), default: PROBLEM },
  };
  const health = objectOf({
    status: TEXT,
    version: TEXT,
    wasmBytes: INTEGER,
    foreignBytes: INTEGER,
    heldBytes: INTEGER,
    reservedBytes: INTEGER,
    waiting: INTEGER,
  });
  return {
    openapi: "3.1.0",
    info: { title: "Blockwave", version: VERSION, license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: base || "/" }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths: {
      ...Object.fromEntries(posts),
      "/v1/variants": { post: variants },
      "/image/{options}/{path}": { get: image },
      "/iiif/3/{id}/info.json": { get: iiifInfo },
      "/iiif/3/{id}/{region}/{size}/{rotation}/{quality}.{format}": { get: iiifImage },
      "/healthz": {
        get: {
          operationId: "health",
          summary: "Check that it runs",
          responses: { 200: json("The isolate's memory.", health) },
        },
      },
    },
  };
}
