-- Nexmark events, as DuckDB views, with the default distributions of Feldera's generator.
--
-- Events come in epochs of 50: a person, 3 auctions and 46 bids. Each value is a function of the
-- seed and the event's number, so the events are the same in every format and however they are
-- split. The variables seed, events, part, parts and side_rows choose them.

-- A number in [0, bound). Draws with different names are independent.
CREATE MACRO draw(event, name, bound) AS
  (hash(xor(hash(event), hash(name || getvariable('seed')))) % bound::UBIGINT)::BIGINT;
CREATE MACRO draw_between(event, name, low, high) AS low + draw(event, name, high - low + 1);
CREATE MACRO pick(event, name, choices) AS choices[1 + draw(event, name, len(choices))];

-- Random letters and digits are slow to draw, so a text joins the starts of two out of a pool.
SET VARIABLE pool = (
  SELECT list(text ORDER BY entry)
  FROM (
    SELECT entry, string_agg(chr(code::INTEGER), '' ORDER BY place) AS text
    FROM (
      SELECT entry, place,
        pick(entry * 320 + place, 'pool', range(48, 58) || range(65, 91) || range(97, 123)) AS code
      FROM range(4096) AS entries(entry), range(320) AS places(place)
    )
    GROUP BY entry
  )
);
CREATE MACRO letters(event, name, size) AS
  left(pick(event, name || ' head', getvariable('pool')), size // 2)
  || left(pick(event, name || ' tail', getvariable('pool')), size - size // 2);
CREATE MACRO word(event, name, longest) AS
  letters(event, name, draw_between(event, name, 3, longest));
-- `size` bytes, give or take a fifth.
CREATE MACRO padding(event, size) AS
  letters(event, 'extra', draw_between(event, 'extra', size - (size + 2) // 5, size + (size + 2) // 5));

-- From 100 to 100 million, uniform in its logarithm.
CREATE MACRO draw_price(event, name) AS
  ceil(100 * pow(10, 6 * draw(event, name, 16777216) / 16777216))::BIGINT;

-- Events are 10 ms apart, from the start of 2025.
CREATE MACRO time_of(event, delay_ms) AS
  strftime(epoch_ms(1735689600000 + 10 * event + delay_ms), '%Y-%m-%d %H:%M:%S.%g');

-- One of the last 1,000 people, or of the next 10.
CREATE MACRO active_person(event, epoch) AS
  draw_between(event, 'person', greatest(epoch - 999, 0), epoch + 10);
-- Hot people and auctions change with every 100th.
CREATE MACRO hot(latest) AS latest // 100 * 100;
CREATE MACRO four_digits(event, name) AS lpad(draw(event, name, 10000)::VARCHAR, 4, '0');

-- This part's events at places [first, first + size) of their epochs. Parts take epochs in turn.
CREATE MACRO events_at(first, size) AS TABLE
  SELECT epoch, place, epoch * 50 + place AS event
  FROM (
    SELECT n // size * getvariable('parts') + getvariable('part') AS epoch, first + n % size AS place
    FROM range((getvariable('events') // 50 // getvariable('parts') + 1) * size) AS numbers(n)
  )
  WHERE event < getvariable('events');

-- `extra` pads a person to an average of 200 bytes, an auction to 500 and a bid to 100, counting 8
-- for a number and, as Feldera does, nothing for a bid's channel and URL.

CREATE VIEW person AS
SELECT *, padding(event, 192 - strlen(name || emailAddress || creditCard || city || state)) AS extra
FROM (
  SELECT
    event,
    1000 + epoch AS id,
    pick(event, 'first name', ['Peter', 'Paul', 'Luke', 'John', 'Saul', 'Vicky', 'Kate', 'Julie',
                               'Sarah', 'Deiter', 'Walter'])
      || ' ' || pick(event, 'last name', ['Shultz', 'Abrams', 'Spencer', 'White', 'Bartels',
                                          'Walton', 'Smith', 'Jones', 'Noris']) AS name,
    word(event, 'user', 7) || '@' || word(event, 'domain', 5) || '.com' AS emailAddress,
    concat_ws(' ', four_digits(event, 'card 1'), four_digits(event, 'card 2'),
                   four_digits(event, 'card 3'), four_digits(event, 'card 4')) AS creditCard,
    pick(event, 'city', ['Phoenix', 'Los Angeles', 'San Francisco', 'Boise', 'Portland', 'Bend',
                         'Redmond', 'Seattle', 'Kent', 'Cheyenne']) AS city,
    pick(event, 'state', ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY']) AS state,
    time_of(event, 0) AS date_time
  FROM events_at(0, 1)
);

CREATE VIEW auction AS
SELECT *, padding(event, 452 - strlen(itemName || description)) AS extra
FROM (
  SELECT
    event,
    1000 + epoch * 3 + place - 1 AS id,
    word(event, 'item', 20) AS itemName,
    word(event, 'description', 100) AS description,
    draw_price(event, 'initial bid') AS initialBid,
    initialBid + draw_price(event, 'reserve') AS reserve,
    time_of(event, 0) AS date_time,
    -- On average it lasts until 100 more have opened.
    time_of(event, draw_between(event, 'length', 1, 33320)) AS expires,
    1000 + if(draw(event, 'hot seller', 4) > 0, hot(epoch), active_person(event, epoch)) AS seller,
    draw_between(event, 'category', 10, 14) AS category
  FROM events_at(1, 3)
);

CREATE VIEW bid AS
SELECT
  1000 + if(draw(event, 'hot auction', 2) > 0, hot(last_auction),
            draw_between(event, 'auction', greatest(last_auction - 100, 0), last_auction)) AS auction,
  1000 + if(draw(event, 'hot bidder', 4) > 0, hot(epoch) + 1, active_person(event, epoch)) AS bidder,
  draw_price(event, 'price') AS price,
  if(on_hot_channel, pick(event, 'site', ['Google', 'Facebook', 'Baidu', 'Apple']),
     'channel-' || channel_number) AS channel,
  'https://www.nexmark.com/'
    || if(on_hot_channel, pick(event, 'site', ['googl', 'meta', 'bidu', 'aapl']),
          word(channel_number, 'path', 5))
    || '/item.htm?query=1'
    || if(on_hot_channel OR draw(channel_number, 'has id', 10) = 0, '',
          '&channel_id=' || draw(channel_number, 'id', 4294967296)) AS url,
  time_of(event, 0) AS date_time,
  padding(event, 68) AS extra
FROM (
  SELECT
    event,
    epoch,
    epoch * 3 + 2 AS last_auction,
    draw(event, 'hot channel', 100) > 0 AS on_hot_channel,
    draw(event, 'channel', 10000) AS channel_number
  FROM events_at(4, 46)
);

CREATE VIEW side_input AS
SELECT id, id::VARCHAR AS label
FROM range(getvariable('part'), getvariable('side_rows'), getvariable('parts')) AS numbers(id);
