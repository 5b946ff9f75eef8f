import { readdirSync, readFileSync } from "node:fs";
import type { DataTransformerConfig, FieldConfigSource } from "data-13";

export interface Panel {
  type: string;
  title: string;
  description: string;
  targets: { refId: string; expr: string }[];
  transformations?: DataTransformerConfig[];
  fieldConfig: FieldConfigSource;
  options: object;
}

export interface Dashboard {
  uid: string;
  panels: Panel[];
  templating: { list: { name: string }[] };
}

export const dashboards: Dashboard[] = readdirSync("../../dashboards").map((file) =>
  JSON.parse(readFileSync(`../../dashboards/${file}`, "utf8")),
);
