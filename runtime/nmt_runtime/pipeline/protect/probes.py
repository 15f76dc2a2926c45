"""Sentences on which a model's stand-ins are tried, by source language. "_" is where one goes."""

PROBES = {
    "en": "Please send _ to _ before Friday.|I could not open _.|_ is not in the list.|We met _ and _ today."
    "|You can read more at _ if you like.|The name of the file is _.|Hello _, your order is ready.",
    "de": "Bitte schick _ vor Freitag an _.|Ich konnte _ nicht öffnen.|_ steht nicht auf der Liste."
    "|Wir haben heute _ und _ getroffen.|Du kannst bei _ mehr lesen.|Der Name der Datei ist _.",
    "fr": "Envoie _ à _ avant vendredi.|Je n'ai pas pu ouvrir _.|_ n'est pas dans la liste."
    "|Nous avons vu _ et _ aujourd'hui.|Tu peux en lire plus sur _.|Le nom du fichier est _.",
    "hi": "कृपया _ को _ के पास भेजिए।|मैं _ नहीं खोल सका।|_ सूची में नहीं है।|हम आज _ और _ से मिले।"
    "|आप _ पर और पढ़ सकते हैं।|फ़ाइल का नाम _ है।",
    "ko": "_을 _에게 보내 주세요.|저는 _을 열 수 없었어요.|_은 목록에 없어요.|우리는 오늘 _와 _을 만났어요."
    "|_에서 더 읽을 수 있어요.|파일 이름은 _입니다.",
    "ar": "أرسل _ إلى _ غدا.|لم أستطع فتح _.|_ ليس في القائمة.",
    "es": "Envía _ a _ mañana.|No pude abrir _.|_ no está en la lista.",
    "id": "Kirim _ ke _ besok.|Saya tidak bisa membuka _.|_ tidak ada dalam daftar.",
    "it": "Manda _ a _ domani.|Non ho potuto aprire _.|_ non è nella lista.",
    "ja": "_を_に送ってください。|_を開けませんでした。|_はリストにありません。",
    "nl": "Stuur _ morgen naar _.|Ik kon _ niet openen.|_ staat niet op de lijst.",
    "pl": "Wyślij jutro _ do _.|Nie mogłem otworzyć _.|_ nie jest na liście.",
    "pt": "Envie _ para _ amanhã.|Não consegui abrir _.|_ não está na lista.",
    "ro": "Trimite _ la _ mâine.|Nu am putut deschide _.|_ nu este pe listă.",
    "ru": "Отправьте _ в _ завтра.|Я не смог открыть _.|_ нет в списке.",
    "sv": "Skicka _ till _ i morgon.|Jag kunde inte öppna _.|_ finns inte på listan.",
    "tr": "Yarın _ ve _ gelecek.|_ dosyasını açamadım.|_ listede yok.",
    "uk": "Надішліть _ до _ завтра.|Я не зміг відкрити _.|_ немає у списку.",
    "vi": "Hãy gửi _ cho _ vào ngày mai.|Tôi không mở được _.|_ không có trong danh sách.",
    "zh": "请把_发给_。|我打不开_。|_不在名单上。",
}
