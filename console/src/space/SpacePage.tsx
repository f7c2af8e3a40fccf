export default function SpacePage(): null {
  return null;
}
