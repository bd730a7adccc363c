"""Messages in the form that `datasets` loads and TRL trains on."""

from spatialkit.agents.history import chat_messages
from spatialkit.core.episode import Json
from spatialkit.core.messages import Message


def with_images(messages: list[Message], always: bool = False) -> Json:
    """`messages`, with a part of type "image" for each of `images`, if there are any or `always` is set.

    Every content is then a list of parts, since a column in Arrow has one type.
    """
    chat, images = chat_messages(messages), []
    if not (always or any(message.images for message in messages)):
        return {"messages": chat}
    for message in chat:
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        for part in message["content"]:
            if part["type"] == "image_url":
                images.append(part.pop("image_url")["url"])
                part["type"] = "image"
    return {"messages": chat, "images": images}
