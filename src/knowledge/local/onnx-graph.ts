import protobuf from 'protobufjs';

/** The part of ONNX's protobuf schema that is needed here. */
const SCHEMA = `syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
    repeated Value inputs = 11; repeated Value outputs = 12;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4;
    repeated Attribute attributes = 5; optional string domain = 7;
  }
  message Attribute { optional string name = 1; optional float f = 2; optional int64 i = 3; optional int32 kind = 20; }
  message Tensor { repeated int64 dims = 1; optional int32 element = 2; optional string name = 8; optional bytes data = 9; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; }`;

const FLOAT = 1;
const INTEGER = 2;
const RUNTIME = 'com.microsoft';

/** The operators in use, each with the domain that defines it. */
const DOMAINS = {
  Add: '',
  MatMul: '',
  Transpose: '',
  LayerNormalization: '',
  Gelu: RUNTIME,
  MultiHeadAttention: RUNTIME,
};

/** An ONNX model from one float tensor to another. Values are known by their names. */
export class OnnxGraph {
  private readonly nodes: object[] = [];
  private readonly constants: object[] = [];

  constant(name: string, dims: number[], values: Float32Array): string {
    this.constants.push({ name, dims, element: FLOAT, data: new Uint8Array(values.buffer) });
    return name;
  }

  /** Returns the name of the result. */
  apply(operator: keyof typeof DOMAINS, inputs: string[], settings: Record<string, number> = {}): string {
    const output = `value${this.nodes.length}`;
    const attributes = Object.entries(settings).map(([name, value]) =>
      Number.isInteger(value) ? { name, kind: INTEGER, i: value } : { name, kind: FLOAT, f: value },
    );
    this.nodes.push({ operator, domain: DOMAINS[operator], inputs, outputs: [output], attributes });
    return output;
  }

  encode(input: string, output: string): Uint8Array {
    const { nodes, constants } = this;
    const type = { tensor: { element: FLOAT } };
    const graph = {
      name: 'graph',
      nodes,
      constants,
      inputs: [{ name: input, type }],
      outputs: [{ name: output, type }],
    };
    const opsets = [
      { domain: '', version: 17 },
      { domain: RUNTIME, version: 1 },
    ];
    return protobuf.parse(SCHEMA).root.lookupType('Model').encode({ irVersion: 8, opsets, graph }).finish();
  }
}
