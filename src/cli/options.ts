import { Option } from 'commander';

export const configOption = new Option(
  '--config <dir>',
  'the config folder (default: ./config, else the packaged example)',
);
export const dataOption = new Option('--data <dir>', 'the folder of the embedded database').default(
  './.signoff',
);
export const operationsOption = new Option(
  '--operations <file>',
  'a module whose default export lists the operations that your app adds in code',
);
