import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the console works under any path prefix.
  base: "./",
  build: {
    license: { fileName: "licenses.txt" },
    // The content security policy allows no script or font from a data: URL.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/rowcall.v1.": process.env.ROWCALL_SERVER ?? "http://127.0.0.1:7070" } },
});
