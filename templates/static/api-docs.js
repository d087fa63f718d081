// The validator would send the schema to swagger.io.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#api-docs", validatorUrl: null, defaultModelsExpandDepth: 0 });
