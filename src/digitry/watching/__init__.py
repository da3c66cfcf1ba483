"""Reading one display again and again: from a camera, a video or a folder, to a log and to MQTT."""
