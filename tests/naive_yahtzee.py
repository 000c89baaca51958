"""Yahtzee by plain recursion, sharing nothing with the product. A card is (open, upper, fifty)."""

from collections import Counter
from functools import cache
from itertools import combinations, product

UPPER = ["ones", "twos", "threes", "fours", "fives", "sixes"]


@cache
def throws(keep):
    all_throws = [*product(range(1, 7), repeat=5 - len(keep))]
    counts = Counter(tuple(sorted(keep + throw)) for throw in all_throws)
    return [(dice, count / len(all_throws)) for dice, count in counts.items()]


@cache
def keeps(dice):
    return {keep for size in range(6) for keep in combinations(dice, size)}


@cache
def points(box, dice, wild):
    shape = sorted(Counter(dice).values())

    def has_run(length):
        return any({*range(low, low + length)} <= {*dice} for low in range(1, 7))

    if box in UPPER:
        return sum(die for die in dice if die == UPPER.index(box) + 1)
    met, worth = {
        "three_kind": (shape[-1] >= 3, sum(dice)),
        "four_kind": (shape[-1] >= 4, sum(dice)),
        "full_house": (wild or shape == [2, 3], 25),
        "small_straight": (wild or has_run(4), 30),
        "large_straight": (wild or has_run(5), 40),
        "yahtzee": (shape == [5], 50),
        "chance": (True, sum(dice)),
    }[box]
    return worth if met else 0


class Naive:
    """With ``other`` None, values are points to come. Otherwise they are chances to win."""

    def __init__(self, joker, yahtzee_bonus, upper_bonus):
        self.joker, self.yahtzee_bonus, self.upper_bonus = joker, yahtzee_bonus, upper_bonus
        self.start, self.keep, self.roll = map(cache, (self.start, self.keep, self.roll))

    def start(self, card, other, lead):
        if card[0]:
            return self.keep((card, other, lead), (), 3)
        if other is None:
            return 0
        return 1 - self.start(other, card, -lead) if other[0] else (lead > 0) + (lead == 0) / 2

    def keep(self, state, keep, left):
        return sum(chance * self.roll(state, dice, left - 1) for dice, chance in throws(keep))

    def roll(self, state, dice, left):
        if left:
            return max(self.keep(state, keep, left) for keep in keeps(dice))
        return max(self.boxes(state, dice).values())

    def boxes(self, state, dice):
        (boxes, upper, fifty), other, lead = state
        extra, home = len({*dice}) == 1 and "yahtzee" not in boxes, UPPER[dice[0] - 1]
        allowed, values = boxes, {}
        if extra and self.joker == "forced":
            allowed = [home] if home in boxes else boxes.difference(UPPER) or boxes
        for box in allowed:
            gain = points(box, dice, extra and self.joker != "none" and home not in boxes)
            total = upper + gain * (box in UPPER)
            after = (boxes - {box}, total, fifty or (box == "yahtzee" and gain == 50))
            gain += self.upper_bonus * (upper < 63 <= total)
            gain += self.yahtzee_bonus * (extra and fifty)
            if other is None:
                values[box] = gain + self.start(after, None, 0)
            else:
                values[box] = 1 - self.start(other, after, -lead - gain)
        return values
