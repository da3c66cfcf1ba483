// Placing labels beside boxes, so that none covers a box or another label. Rectangles are [left, top, right, bottom].

const GAP = 3;

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** The top left corners to try, the best first: beside the box, since above it lies the line before. */
function corners([left, top, right, bottom], [width, height]) {
  const middle = (top + bottom - height) / 2;
  const [above, below] = [top - GAP - height, bottom + GAP];
  const beside = [0, 1].flatMap((further) => [[right + GAP + further * (width + GAP), middle], [left - (1 + further) * (width + GAP), middle]]);
  return [...beside.slice(0, 2), [left, above], [left, below], [right - width, above], [right - width, below], ...beside.slice(2)];
}

/**
 * For each label, which has a `box` and a `size`, its rectangle within `room`, or null if there is no free place.
 * Earlier labels choose first. `boxes` are all that must stay in sight.
 */
export function placeTags(labels, boxes, room) {
  const taken = [];
  return labels.map(({ box, size: [width, height] }) => {
    const rectangle = ([x, y]) => [x, y, x + width, y + height];
    const inside = ([left, top, right, bottom]) => left >= 0 && top >= 0 && right <= room[0] && bottom <= room[1];
    const clear = (place, others) => inside(place) && !others.some((other) => overlap(place, other));
    const outside = corners(box, [width, height]).map(rectangle).find((place) => clear(place, taken) && clear(place, boxes));
    // A large box, such as one that fills the picture, can spare a corner.
    const within = box[3] - box[1] > 4 * height ? rectangle([Math.max(box[0], 0) + GAP, Math.max(box[1], 0) + GAP]) : null;
    const place = outside ?? (within && clear(within, taken) ? within : null);
    if (place) taken.push(place);
    return place;
  });
}
