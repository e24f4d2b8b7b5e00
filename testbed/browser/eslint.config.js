import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // The type checker knows the globals.
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "max-lines-per-function": ["error", 70],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Users' text stays text." })),
      ],
    },
  },
];
