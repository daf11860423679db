// The package declares its element types, but not its parser.
declare module 'bpmn-moddle' {
  type Raw = Record<string, unknown>;

  export interface ParseWarning {
    message: string;
    element?: Raw;
    property?: string;
    value?: string;
  }

  export class BpmnModdle {
    fromXML(
      xml: string,
    ): Promise<{ rootElement: Raw; elementsById: Record<string, Raw>; warnings: ParseWarning[] }>;
    toXML(root: Raw): Promise<{ xml: string }>;
    create(type: string, properties: Raw): Raw;
  }
}
