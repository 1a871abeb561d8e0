// The names of SVG 1.1, SVG 2 and embedded XHTML that affect rendering. Stripping removes every other name.

const createSet = (names: string): Set<string> => new Set(names.trim().split(/\s+/));

export const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
export const XLINK_NAMESPACE = "http://www.w3.org/1999/xlink";
export const HTML_NAMESPACES = ["http://www.w3.org/1999/xhtml", "http://www.w3.org/1998/Math/MathML"];

/** The elements whose text is drawn or applied. The `flow` ones are Inkscape's, from SVG 1.2. */
export const TEXT_ELEMENTS = createSet(
  "text tspan textPath tref altGlyph style foreignObject flowPara flowSpan flowDiv",
);

export const SVG_ELEMENTS = createSet(`
  ${[...TEXT_ELEMENTS].join(" ")} svg g defs symbol use switch a view image
  path rect circle ellipse line polyline polygon marker clipPath mask pattern linearGradient radialGradient stop solidColor
  filter feBlend feColorMatrix feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap
  feDistantLight feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode
  feMorphology feOffset fePointLight feSpecularLighting feSpotLight feTile feTurbulence
  animate animateColor animateMotion animateTransform mpath set discard color-profile
  font font-face font-face-src font-face-uri font-face-name font-face-format glyph missing-glyph hkern vkern
  flowRoot flowRegion flowLine meshgradient meshrow meshpatch hatch hatchpath
`);

/** XHTML has too many elements to list. These are the ones whose content is not drawn. */
export const HIDDEN_HTML_ELEMENTS = createSet("script noscript meta title template base annotation annotation-xml");

export const ATTRIBUTES = createSet(`
  id class style lang href target type media version baseProfile viewBox preserveAspectRatio zoomAndPan
  requiredExtensions requiredFeatures systemLanguage crossorigin
  x y z x1 y1 x2 y2 cx cy r rx ry fx fy fr dx dy width height d points pathLength rotate textLength lengthAdjust
  startOffset method spacing side path offset spreadMethod transform transform-origin transform-box
  gradientUnits gradientTransform patternUnits patternContentUnits patternTransform clipPathUnits maskUnits
  maskContentUnits markerUnits markerWidth markerHeight refX refY orient filterUnits primitiveUnits filterRes
  in in2 result mode operator k1 k2 k3 k4 values tableValues slope intercept amplitude exponent order kernelMatrix divisor
  bias targetX targetY edgeMode kernelUnitLength preserveAlpha surfaceScale diffuseConstant specularConstant
  specularExponent scale xChannelSelector yChannelSelector azimuth elevation stdDeviation radius pointsAtX pointsAtY
  pointsAtZ limitingConeAngle baseFrequency numOctaves seed stitchTiles
  attributeName attributeType begin dur end min max restart repeatCount repeatDur calcMode keyTimes keySplines keyPoints
  from to by additive accumulate origin
  alignment-baseline baseline-shift clip clip-path clip-rule color color-interpolation color-interpolation-filters
  color-profile color-rendering cursor direction display dominant-baseline enable-background fill fill-opacity fill-rule
  filter flood-color flood-opacity font font-family font-kerning font-size font-size-adjust font-stretch font-style
  font-variant font-weight glyph-orientation-horizontal glyph-orientation-vertical image-rendering isolation kerning
  letter-spacing lighting-color marker marker-end marker-mid marker-start mask mask-type mix-blend-mode opacity overflow
  paint-order pointer-events shape-rendering solid-color solid-opacity stop-color stop-opacity stroke stroke-dasharray
  stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit stroke-opacity stroke-width text-anchor
  text-decoration text-overflow text-rendering unicode-bidi vector-effect visibility white-space word-spacing writing-mode
  horiz-adv-x horiz-origin-x horiz-origin-y vert-adv-y vert-origin-x vert-origin-y units-per-em ascent descent cap-height
  x-height underline-position underline-thickness unicode unicode-range glyph-name arabic-form u1 u2 g1 g2 k
  pitch hatchUnits hatchContentUnits src srcset rel dir align valign face size bgcolor border cellpadding cellspacing colspan rowspan span start reversed
  nowrap hidden open checked disabled selected value placeholder mathvariant
`);
