// Debian's Chromium, through playwright-core.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

export const CHROMIUM = process.env.CHROMIUM ?? "/usr/bin/chromium";
export const hasChromium = () => existsSync(CHROMIUM);

/**
 * The first two draw the address bar's menu, which costs each visit as much time as the app does. The list replaces
 * Playwright's own, so from the fourth on it repeats those that change how pages load and close, or that call out.
 */
const UNWANTED_FEATURES = [
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "SpareRendererForSitePerProcess",
  "AimEnabled",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "DialMediaRouteProvider",
  "HttpsUpgrades",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "Translate",
];

export const launchBrowser = (...args) =>
  chromium.launch({ executablePath: CHROMIUM, args: [...args, `--disable-features=${UNWANTED_FEATURES}`] });
