// ComfyUI serves these modules itself, without types.
declare module "*/scripts/api.js";
declare module "*/scripts/app.js";
