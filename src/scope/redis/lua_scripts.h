#pragma once

#include <string_view>

// The scripts that modify a scope's list atomically. In each, KEYS[1] is the key of the list.
namespace retry {

// Appends a request with the server's time. Returns that time in microseconds, 1 if the request was
// appended or else 0, and the list. A string value, which is a version 1 record, is returned as a
// list of one element.
//   ARGV[1]  the encoded request, or an empty string to only read the list
//   ARGV[2]  the minimum lifetime of the key in milliseconds
//   ARGV[3]  the prefix of a snapshot of the current version
//   ARGV[4]  the maximum number of entries
//   ARGV[5]  the maximum size of a record in bytes
inline constexpr std::string_view kAppendScript = R"(
local key, time = KEYS[1], redis.call('TIME')
local now = time[1] .. string.format('%06d', time[2])
if redis.call('TYPE', key).ok == 'string' then
  return {now, 0, {redis.call('GETRANGE', key, 0, ARGV[5])}}
end
local log = redis.call('LRANGE', key, 0, -1)
local is_current_version = #log == 0 or log[1] == '' or log[1]:sub(1, #ARGV[3]) == ARGV[3]
if ARGV[1] == '' or not is_current_version or #log > tonumber(ARGV[4]) then
  return {now, 0, log}
end
if #log == 0 then redis.call('RPUSH', key, ''); log[1] = '' end
log[#log + 1] = now .. ARGV[1]
redis.call('RPUSH', key, log[#log])
if redis.call('PTTL', key) < tonumber(ARGV[2]) then redis.call('PEXPIRE', key, ARGV[2]) end
return {now, 1, log})";

// Replaces all elements up to and including an entry with a snapshot. Does nothing if a later
// snapshot has already replaced that entry.
//   ARGV[1]  the entry
//   ARGV[2]  the snapshot
inline constexpr std::string_view kCompactScript = R"(
local key = KEYS[1]
for index, entry in ipairs(redis.call('LRANGE', key, 1, -1)) do
  if entry == ARGV[1] then
    redis.call('LSET', key, index, ARGV[2])
    return redis.call('LTRIM', key, index, -1)
  end
end)";

// Replaces the value with a list that contains only a snapshot, unless another run has changed the
// record since it was read.
//   ARGV[1]  the text of the record that was read
//   ARGV[2]  the snapshot
//   ARGV[3]  the lifetime of the key in milliseconds
//   ARGV[4]  the maximum size of a record in bytes
inline constexpr std::string_view kReplaceScript = R"(
local key = KEYS[1]
local is_string = redis.call('TYPE', key).ok == 'string'
local text = is_string and redis.call('GETRANGE', key, 0, ARGV[4]) or redis.call('LINDEX', key, 0)
if text ~= ARGV[1] then return end
redis.call('DEL', key)
redis.call('RPUSH', key, ARGV[2])
redis.call('PEXPIRE', key, ARGV[3]))";

}  // namespace retry
