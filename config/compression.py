"""Compresses what Redis keeps of every question: its answer, and its thread's checkpoint."""

import zlib

# They are too short to compress well without a preset dictionary. This one is part of the stored
# format: after any change to it, earlier records cannot be read. A field that it lacks only takes
# a few more bytes.
_DICTIONARY = (
    # LangGraph's part of a checkpoint, in MessagePack
    b"\x87\xa1v\x04\xa2ts\xd9 202+00:00\xa2id\xd9$1f\xaechannel_values\xde\x00\x11"
    b"\xa5phase\xa4idle\xa7history\xda\xa8question\xd9\xa8messages\x90\xa5steps\x90\xa9given_sql"
    b"\x90\xa4held\x90\xa7decided\xc0\xa5parts\x90\xa6missed\x90\xa4note\xc0\xa6marked\x83\xa4text"
    b"\xd9\xa7numbers\x90\xa7sources\x90\xa5nudge\xc0\xa5error\xc0\xa6notice\xc0\xa6answer\xda"
    b"\xae__pregel_tasks\x90\xb0channel_versions\xde\x00\x16\xa9__start__\x02\xa8question\x02"
    b"\xb1branch:to:prepare\x03\xa5phase\x08\xa5steps\x08\xa7history\x08\xa8messages\x08"
    b"\xa9given_sql\x03\xa5parts\x03\xa4held\x03\xa6missed\x03\xa5nudge\x06\xa5error\x03"
    b"\xa6notice\x03\xa6marked\x07\xa4note\x03\xa7decided\x03\xafbranch:to:agent\x06"
    b"\xae__pregel_tasks\x05\xb0branch:to:verify\x07\xb1branch:to:respond\x08\xa6answer\x08"
    b"\xadversions_seen\x87\xa9__input__\x80\xa9__start__\x81\xa9__start__\x01\xa7prepare\x81"
    b"\xb1branch:to:prepare\x02\xa5agent\x81\xafbranch:to:agent\x05\xa5tools\x80\xa6verify\x81"
    b"\xb0branch:to:verify\x06\xa7respond\x81\xb1branch:to:respond\x07\xb0updated_channels\x95"
    b"\xa6answer\xa7history\xa8messages\xa5phase\xa5steps"
    # The history
    b'{"format":2,"summaries":[],"turns":[{"entries":[{"role":"user","text":"What is the How many ?'
    b'","calls":[],"attachments":null,"reasoning":null,"call_id":"","evidence":null,"failed":false}'
    b',{"role":"assistant","text":"","calls":[{"name":"query_sql_database","args":{"query":"SELECT '
    b"DISTINCT count(*) AS total, sum( FROM LEFT JOIN ON WHERE AND GROUP BY ORDER BY DESC LIMIT 10"
    b'"},"id":"call_","type":"tool_call"}],"attachments":{"endpoint":"","fields":{},"call_fields":{'
    b'},"items":[]},"reasoning":null,"call_id":"","evidence":null,"failed":false},{"role":"tool","t'
    b'ext":"| |\\n| --- | --- |\\n| ","evidence":{"sources":[""],"result_id":"","rows":1,"truncated'
    b'":false,"row_security":[],"notices":[],"quoted":false},"failed":false}],"summary":"Asked: \\n'
    b'Ran: \\nAnswered: ","tokens":1}],"language":"en","rights":{"sources":["main"],"tables":null,"'
    b'hidden_columns":[],"documents":null,"role":null,"mcp_servers":[],"disabled_tools":[],"send_ro'
    b'ws_to_model":true},"shown":{"question":"","result_ids":[""],"titles":[]},"subject":null,"resu'
    b'lt_ids":[""],"results_dropped":0}'
    # The request and the answer
    b'{"request":{"platform":"slack","question":{"id":"discord:","thread_id":"slack:T0","asker":"sl'
    b'ack:U0","place":"slack:C0","text":"","audience":{},"thread_language":"en"},"asked_at":1,"addr'
    b'ess":{"team":"T0","channel":"C0","bot":"U0","bot_id":"B0","thread_ts":"1","ts":"1","files":"u'
    b'nknown"},"own_thread":true},"rights":{},"answer":{"text":"","question":"","sources":[""],"mod'
    b'el_calls":2,"steps":[{"node":"prepare","state":"analyzing","seconds":0.00},{"node":"agent","s'
    b'tate":"tool_call","seconds":0.0,"tokens_in":1,"tokens_out":1,"tokens_cached":1,"model":""},{"'
    b'node":"tools","state":"analyzing","seconds":0.0,"tool":"query_sql_database","input":"SELECT "'
    b',"source":"main","preview":"| ","outcome":"ok","rows":1},{"node":"agent","state":"respond","s'
    b'econds":0.0},{"node":"verify","state":"respond","seconds":0.00},{"node":"respond","state":"id'
    b'le","seconds":0.000}],"stands_alone":true,"offer_to_verify":true,"result_ids":[""],"result_na'
    b'mes":["r1"]}}'
)


def compress(data: bytes) -> bytes:
    # For a short record, setting up the default amount of memory takes longer than the work.
    packer = zlib.compressobj(memLevel=5, zdict=_DICTIONARY)
    return packer.compress(data) + packer.flush()


def is_compressed(stored: bytes) -> bool:
    """Whether it begins as zlib's output does, and so is no JSON."""
    return stored.startswith(b"\x78")


def decompress(stored: bytes) -> bytes:
    return zlib.decompressobj(zdict=_DICTIONARY).decompress(stored)
