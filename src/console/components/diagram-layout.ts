import { layoutProcess } from 'bpmn-auto-layout';

const DI = 'http://www.omg.org/spec/BPMN/20100524/DI';
const LABEL = { width: 90, lineHeight: 14, lineLength: 11 };

/**
 * Lays out a process that has no diagram positions. Flows leave a gateway downwards, so its label is moved above it.
 */
export async function layOut(xml: string): Promise<string> {
  const file = new DOMParser().parseFromString(await layoutProcess(xml), 'text/xml');
  for (const shape of file.getElementsByTagNameNS(DI, 'BPMNShape')) {
    const element = file.getElementById(shape.getAttribute('bpmnElement') ?? '');
    const name = element?.localName.endsWith('Gateway') && element.getAttribute('name');
    const bounds = shape.firstElementChild;
    if (!name || !bounds) continue;
    const [x = 0, y = 0, width = 0] = ['x', 'y', 'width'].map((key) => Number(bounds.getAttribute(key)));
    const height = Math.ceil(name.length / LABEL.lineLength) * LABEL.lineHeight;
    const label = file.createElementNS(bounds.namespaceURI, bounds.tagName);
    const box = { x: x + (width - LABEL.width) / 2, y: y - height - 6, width: LABEL.width, height };
    for (const [key, value] of Object.entries(box)) label.setAttribute(key, String(value));
    shape.appendChild(file.createElementNS(DI, `${shape.prefix}:BPMNLabel`)).append(label);
  }
  return new XMLSerializer().serializeToString(file);
}
