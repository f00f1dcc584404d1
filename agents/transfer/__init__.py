"""Conversations out to files, and in from them.

An import comes in one request (`importing`), from the page (`importing_in_parts`) or from a
command. All three end in `chat_by_chat`, which has `reading` make a `staged_chat` of each chat in
the file, and `writing` add its new `rows` to the database in `short_transactions`.
"""
