export default function NewRun(): null {
  return null;
}
